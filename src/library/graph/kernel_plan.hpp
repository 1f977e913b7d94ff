// Launching the library's kernels. A plan gathers a launch's arguments, and builds a cache key from
// everything that determines the kernel's code. The body is traced only if that key is new.
#pragma once

#include "library/graph/array_call.hpp"

namespace knap::library {

/// An array that is an argument of a kernel, as the kernel's body sees it.
class Array {
 public:
  Array(const KernelPlan& plan, const ArrayNode& node, bool is_output)
      : plan_(plan), node_(node), is_output_(is_output) {}

  const Layout& layout() const { return *node_.layout; }
  int rank() const { return node_.span.rank; }
  /// Whether reading an element takes little more than its loads.
  bool is_cheap() const { return node_.cost <= 2 * std::ssize(layout().fields); }

  /// Reading many positions at once keeps each span's loads together, so that they can be widened.
  Elements read(const std::vector<Position>& positions) const;
  void write(const Position& position, const Scalars& value) const {
    node_.write(plan_, position, value);
  }
  /// One of the arrays of a `zip`.
  Array part(size_t i) const { return {plan_, *node_.inputs[i], is_output_}; }
  /// The array whose positions all start with `prefix`. It can only be read.
  Array row(Position prefix) const {
    Array part = *this;
    part.prefix_ = std::move(prefix);
    return part;
  }
  Scalars load(detail::IndexArgument i) const { return read({{i.ref}})[0].value; }
  void store(detail::IndexArgument i, const Scalars& value) const { write({i.ref}, value); }
  /// On a CPU, prefetches the memory that lies `bytes_ahead` past element `i`.
  void prefetch(const Index& i, int bytes_ahead) const {
    node_.prefetch(plan_, is_output_, i, bytes_ahead);
  }

  /// The array as a view, if it is memory that is not broadcast.
  std::optional<detail::ViewId> view() const;

  /// For a span of rank 1: a reference to the element, which an atomic can update.
  Scalars element(detail::IndexArgument i) const;
  template <class T>
  Var<T>& at(detail::IndexArgument i) const {
    return detail::bind<T>(element(i));
  }

 private:
  const KernelPlan& plan_;
  const ArrayNode& node_;
  bool is_output_;
  Position prefix_;
};

/// While a kernel is traced: the parameters for what one node added to the plan.
class NodeArguments {
 public:
  NodeArguments(const KernelPlan& plan, size_t first) : plan_(plan), first_(first) {}

  /// The view that the node passed to `add_span`.
  detail::ViewId view() const;
  /// The value that the node passed to its `n`th call of `add_size`.
  Index size(size_t n) const;
  /// The value that the node passed to `add_value`.
  Scalars value() const;
  /// Calls the node's lambda with its captures.
  Scalars call(const tracing::Lambda& lambda, const Scalars& given) const;

 private:
  const KernelPlan& plan_;
  size_t first_;
};

// The kinds of argument. A kernel's body receives an `Array` for an `In` or an `Out`, an `Apply`
// for a lambda, `Scalars` for a `HostValue`, an `Index` for an `int64_t`, and the plain value of a
// `CompileTime`.
struct In {
  HostArray array;
};
struct Out {
  HostArray array;
};
struct HostValue {
  /// A value with no scalars if `bytes` is null.
  static HostValue optional(const Layout& layout, const void* bytes) {
    return {bytes != nullptr ? layout : layout_for(std::vector<Scalar>()), bytes};
  }

  const Layout& layout;
  const void* bytes;
};
template <class T>
struct CompileTime {
  T value;
};
template <class T>
CompileTime(T) -> CompileTime<T>;

struct LaunchConfig {
  std::string_view name;
  detail::Shape shape;
  int max_registers = 0;
  /// The kernel is a plain function of its inputs, whose operations a tape may differentiate.
  bool is_differentiable = false;
};

inline LaunchConfig differentiable(std::string_view name, const detail::Shape& shape) {
  return {name, shape, 0, true};
}

class KernelPlan {
 public:
  /// `body` is an address that identifies the code of the kernel's body.
  KernelPlan(const ArrayCall& call, const LaunchConfig& config, const void* body);

  // Each overload returns a function that makes the body's parameter during tracing.
  std::function<Array()> add(const In& in) { return add_array(*in.array, false); }
  std::function<Array()> add(const Out& out) { return add_array(*out.array, true); }
  auto add(const std::shared_ptr<const tracing::Lambda>& lambda) {
    return [this, &lambda = *lambda, first = add_lambda(*lambda)]() -> Apply {
      return [this, &lambda, first](const Scalars& all) { return call_lambda(lambda, first, all); };
    };
  }
  auto add(const HostValue& value) {
    return [this, at = add_value(value.layout, value.bytes)] {
      return detail::copy(arguments_[at].scalars);
    };
  }
  auto add(int64_t size) {
    return [this, at = add_size(size)] { return size_at(at); };
  }
  /// For an argument that is made of several others.
  template <class T>
  auto add(const T& parts) -> decltype(parts.add_to(*this)) {
    return parts.add_to(*this);
  }
  template <class T>
  auto add(CompileTime<T> fixed) {
    static_assert(std::has_unique_object_representations_v<T>);
    key_.append(reinterpret_cast<const char*>(&fixed.value), sizeof(T));
    return [fixed] { return fixed.value; };
  }

  void run(const std::function<void()>& body);

  // The nodes call these.
  void add_span(const UntypedSpan& span, const Layout& layout, bool is_output);
  size_t add_size(int64_t size);
  size_t add_value(const Layout& layout, const void* bytes);
  void add_to_key(std::initializer_list<uint64_t> words);
  void add_to_key(SourceLocation line);
  NodeArguments arguments_of(const ArrayNode& node, bool is_output) const;

 private:
  friend class NodeArguments;

  struct Argument {
    const Layout* layout;
    const UntypedSpan* span = nullptr;
    bool is_writable = false;
    /// Points to the value, if the value is not in `word`.
    const void* bytes = nullptr;
    uint64_t word = 0;
    std::string_view name = {};
    // Set while the body is traced.
    detail::ViewId view = {};
    Scalars scalars = {};
  };

  struct Visited {
    const ArrayNode* node;
    bool is_output;
    size_t first_argument;
  };

  std::function<Array()> add_array(const ArrayNode& node, bool is_output);
  size_t add_node(const ArrayNode& node, bool is_output);
  size_t add_lambda(const tracing::Lambda& lambda);

  Index size_at(size_t argument) const {
    return as<int64_t>(detail::copy(arguments_[argument].scalars)[0]);
  }
  Scalars call_lambda(const tracing::Lambda& lambda, size_t first, const Scalars& given) const;
  void make_parameters();

  const ArrayCall& call_;
  const LaunchConfig& config_;
  std::string key_;
  std::vector<Argument> arguments_;
  std::vector<Visited> visited_;
  std::vector<const tracing::Lambda*> lambdas_;
};

/// A unique address for each function, and for each type of lambda.
template <class Body>
const void* identity_of(Body body) {
  static_assert(std::is_pointer_v<Body> || std::is_empty_v<Body>, "a kernel's body cannot capture");
  static constinit char of_this_type = 0;
  if constexpr (std::is_pointer_v<Body>) return reinterpret_cast<const void*>(body);
  return &of_this_type;
}

/// The body's code may depend only on the target and on its parameters.
template <class Body, class... Given>
void launch(const ArrayCall& call, const LaunchConfig& config, Body body, const Given&... given) {
  KernelPlan plan(call, config, identity_of(body));
  const std::tuple makers{plan.add(given)...};
  plan.run([&] { std::apply([&](const auto&... make) { body(make()...); }, makers); });
}

/// Calls `work`. At its first launch of a new kernel, `work` is rehearsed with no launches, and all
/// the kernels that it needs are compiled side by side. So it must not wait for any result.
void with_kernels_compiled_together(const std::function<void()>& work);
bool is_rehearsing();

/// A launch shape for items that each run a long loop of their own. On a CPU such loops are best
/// left scalar, so each item gets its own group.
inline detail::Shape scalar_launch(const ArrayCall& call, int64_t count) {
  return call.is_on_gpu() ? detail::Shape(Items{count}) : detail::Shape(Groups{count, 1});
}

}  // namespace knap::library
