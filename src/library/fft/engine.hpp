// How the work-items of a group hold lines and transform them. A GPU and a CPU each have a way.
#pragma once

#include <memory>

#include "library/fft/butterflies.hpp"
#include "library/fft/tables.hpp"

namespace knap::library::fft {

/// Where a line lies in its arrays. `outer` and `inner` are the batch's dimensions. A pass of a
/// longer transform has `high` and `low` too, which are the other digits of the position along it.
struct Line {
  Index outer, inner, high, low;
};

/// An element of one of the group's lines.
struct Place {
  Place at(const Index& other) const { return {line, other, in_group, held}; }

  const Line& line;
  Index j;
  /// Which of the group's lines it is; on a CPU, which vector of them.
  const Index& in_group;
  /// Which of its work-item's registers holds it, if they do.
  size_t held = 0;
};

using Source = std::function<Complex(const Place&)>;
using Sink = std::function<void(const Place&, const Complex&)>;
using Lookup = std::function<Complex(const Index&)>;

/// The group's lines, as a lazy array.
struct Signal {
  enum class From : uint8_t {
    /// The kernel's arguments, which any work-item can read anywhere.
    arguments,
    /// Shared memory, with no steps on top.
    shared,
    /// Steps on top of shared memory, which any work-item can compute anywhere.
    steps,
    /// The latest transform's results, and any steps that read only their own place. Only the
    /// engine knows who can read each element.
    transform,
  };

  int64_t length;
  Source at;
  From from = From::arguments;
  /// Some step is on top of what `from` names.
  bool has_steps = false;
};

class Engine {
 public:
  Engine() = default;
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  virtual Signal transformed(const Signal& in, const std::vector<Stage>& stages,
                             const Lookup& twiddles) = 0;
  /// The same elements, for a step that reads each several times or at other places.
  virtual Signal readable(const Signal& in) = 0;
  /// Passes each element to `sink`.
  virtual void drain(const Signal& in, const Sink& sink) = 0;
};

/// What an engine needs to know of its kernel.
struct EngineSetting {
  Scalar type;
  int lines;
  int items_per_line;
  /// Whether neighbours in the input's memory, and in the output's, are in different lines.
  bool reads_across = false;
  bool writes_across = false;
  /// Whether work-items may still be reading shared memory that the engine's could replace.
  bool follows_other_code = false;
  /// The lines are numbered from 0 to `count`, and the group's begin at `first`. A CPU's group
  /// stays within one run of neighbouring lines, so these numbers count within that run.
  Index first;
  Index count;
  std::function<Line(const Index& number)> locate;
};

/// Each work-item holds some elements in registers, and the stages exchange them in shared memory.
/// This suits any target, and any size of group.
std::unique_ptr<Engine> register_engine(const EngineSetting& setting);
/// For a CPU's group of one vector, which loops over lines in the core's cache. No signal may be
/// longer than `longest`.
std::unique_ptr<Engine> vector_engine(const EngineSetting& setting, int longest);

/// One butterfly of a stage, on `input(0)` to `input(radix - 1)`.
inline std::vector<Complex> run_butterfly(const Stage& stage,
                                          const std::function<Complex(int)>& input,
                                          const std::function<Complex(int)>& twiddle) {
  std::vector<Complex> x;
  for (int r = 0; r < stage.radix; ++r) {
    const Complex z = input(r);
    x.push_back(r == 0 || !stage.has_twiddles() ? z : z * twiddle(r));
  }
  return butterfly(x);
}

/// `read()` if the condition holds, and otherwise zero.
inline Complex read_if(const Var<bool>& condition, Scalar type,
                       const std::function<Complex()>& read) {
  const Complex z = Complex::zero(type);
  if_(condition, [&] { detail::assign_each(z.scalars(), read().scalars()); });
  return z;
}

/// Complex numbers in shared memory, with all the real parts first.
class Planes {
 public:
  Planes(Scalar type, int64_t size)
      : memory_(detail::Space::shared, layout_for({type}), 2 * size, "lines"), size_(size) {}

  Complex load(const Index& i) const {
    return {{memory_.load(i)[0]}, {memory_.load(i + size_)[0]}};
  }
  void store(const Index& i, const Complex& z) const {
    store_part(i, z, false);
    store_part(i, z, true);
  }
  void store_part(const Index& i, const Complex& z, bool is_imaginary) const {
    memory_.store(i + (is_imaginary ? size_ : 0), {is_imaginary ? z.im.ref : z.re.ref});
  }

 private:
  ScratchArray memory_;
  int64_t size_;
};

}  // namespace knap::library::fft
