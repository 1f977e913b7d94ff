// Kernels read a chain wherever suits them: in several passes, and again in place of what lies past
// its end. Three kinds of step cannot be read like that, so a call stores them before it begins: a
// lambda that has an effect, a scatter, and a filter that is to be interleaved.
#pragma once

#include <map>

#include "library/host_array.hpp"

namespace knap::library {

/// One serves all the arrays of a call, so that a step which they share runs once.
class Materialiser {
 public:
  explicit Materialiser(const Call& call) : call_(call) {}

  /// The same elements, from an array that any kernel can read. Null stays null.
  HostArray readable(const HostArray& a);

  /// The same for `copy`, which can run a last step that is a scatter or has an effect. A scatter
  /// that has no size of its own gets `room`, if that is given.
  HostArray copyable(const HostArray& a, std::optional<int64_t> room);

 private:
  HostArray on_readable_inputs(const HostArray& a);
  /// It keeps the places of the elements that a filter drops, and so need not wait.
  HostArray stored(const HostArray& a) const;

  const Call& call_;
  std::map<HostArray, HostArray> done_;
};

}  // namespace knap::library
