// Launching the library's kernels. A plan gathers a launch's arguments, and a key from all that
// decides its code; the body is traced only if that key is new.
#pragma once

#include "library/host_array.hpp"

namespace knap::library {

class Plan;

/// A whole array, inside a kernel.
class Array {
 public:
  struct Element {
    Any value;
    /// Absent if it is certain to be.
    std::optional<Place> is_kept = {};
  };
  /// An `Index` for each dimension.
  using Position = std::vector<Place>;

  Array(const Plan& plan, const ArrayNode& node, bool is_output)
      : plan_(plan), node_(node), is_output_(is_output) {}

  const Layout& layout() const { return *node_.layout; }
  /// All the loads of one span come together, so that they can be joined.
  std::vector<Element> read(const std::vector<Position>& positions) const;
  void write(const Position& position, const Any& value) const;

  Any load(detail::IndexArgument i) const { return read({{i.place}})[0].value; }
  void store(detail::IndexArgument i, const Any& value) const { write({i.place}, value); }
  /// On a CPU: asks for the memory so far past this element of each span that is taken in step.
  void prefetch(const Index& i, int bytes_ahead) const;
  /// For a span of rank 1: the element itself.
  Any element(detail::IndexArgument i) const;
  template <class T>
  Var<T>& at(detail::IndexArgument i) const {
    return detail::bind<T>(element(i));
  }

 private:
  class Reader;

  const Plan& plan_;
  const ArrayNode& node_;
  bool is_output_;
};

// The kinds of argument. A body gets an `Array` for each of the first two, an `Apply` for a lambda,
// an `Any` for a host value, an `Index` for an `int64_t`, and a `Fixed` number as it is.
struct In {
  HostArray array;
};
struct Out {
  HostArray array;
};
struct HostValue {
  const Layout& layout;
  const void* bytes;
};
template <class T>
struct Fixed {
  T value;
};
template <class T>
Fixed(T) -> Fixed<T>;

class Plan {
 public:
  Plan(const Call& call, std::string_view name, int max_registers);

  // Each gives what makes the body's parameter.
  std::function<Array()> add(const In& in) { return add_array(*in.array, false); }
  std::function<Array()> add(const Out& out) { return add_array(*out.array, true); }
  auto add(const std::shared_ptr<const trace::Lambda>& lambda) {
    return [this, &lambda = *lambda, first = add_lambda(*lambda)]() -> Apply {
      return [this, &lambda, first](const Any& all) { return call_lambda(lambda, first, all); };
    };
  }
  auto add(const HostValue& value) {
    return [this, at = add_value(value.layout, value.bytes)] {
      return detail::copy(arguments_[at].places);
    };
  }
  auto add(int64_t size) {
    return [this, at = add_size(size)] { return size_at(at); };
  }
  template <class T>
  auto add(Fixed<T> fixed) {
    static_assert(std::has_unique_object_representations_v<T>);
    key_.append(reinterpret_cast<const char*>(&fixed.value), sizeof(T));
    return [fixed] { return fixed.value; };
  }

  void run(const detail::Shape& shape, const std::function<void()>& body);

 private:
  friend class Array;

  struct Argument {
    const Layout* layout;
    const Window* window = nullptr;
    bool is_writable = false;
    /// A value that is not in `word`.
    const void* bytes = nullptr;
    uint64_t word = 0;
    std::string_view name = {};
    // While the body is traced.
    detail::ViewId view = {};
    Any places = {};
  };

  struct Visited {
    const ArrayNode* node;
    bool is_output;
    size_t first_argument;
  };

  std::function<Array()> add_array(const ArrayNode& node, bool is_output);
  size_t add_node(const ArrayNode& node, bool is_output);
  size_t add_lambda(const trace::Lambda& lambda);
  size_t add_value(const Layout& layout, const void* bytes);
  size_t add_size(int64_t size);
  void add_to_key(std::initializer_list<uint64_t> words);

  size_t first_argument_of(const ArrayNode& node, bool is_output) const;
  Index size_at(size_t argument) const {
    return as<int64_t>(detail::copy(arguments_[argument].places)[0]);
  }
  Any call_lambda(const trace::Lambda& lambda, size_t first, const Any& given) const;
  void make_parameters();

  const Call& call_;
  std::string_view name_;
  int max_registers_;
  std::string key_;
  std::vector<Argument> arguments_;
  std::vector<Visited> visited_;
  std::vector<const trace::Lambda*> lambdas_;
};

struct Launch {
  std::string_view name;
  detail::Shape shape;
  int max_registers = 0;
};

/// The body's code may depend only on the target and on its parameters.
template <class Body, class... Given>
void launch(const Call& call, const Launch& how, Body body, const Given&... given) {
  Plan plan(call, how.name, how.max_registers);
  const std::tuple makers{plan.add(given)...};
  plan.run(how.shape, [&] { std::apply([&](const auto&... make) { body(make()...); }, makers); });
}

/// For items that each run a long loop of their own, which on a CPU is best left scalar.
inline detail::Shape one_by_one(const Call& call, int64_t count) {
  return call.is_on_gpu() ? detail::Shape(Items{count}) : detail::Shape(Groups{count, 1});
}

}  // namespace knap::library
