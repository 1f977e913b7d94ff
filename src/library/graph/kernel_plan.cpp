#include "library/graph/kernel_plan.hpp"

#include <deque>
#include <mutex>
#include <set>
#include <unordered_map>

#include "library/graph/reader.hpp"
#include "platform/threads.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::library {
namespace {

/// A cached kernel is traced once, by the call that made it, and must not keep that call's arrays
/// alive. So the kernel reaches its body through this pointer.
thread_local const std::function<void()>* body_to_trace = nullptr;

/// The work of the outermost `with_kernels_compiled_together`, until it has been rehearsed.
thread_local const std::function<void()>* work_to_rehearse = nullptr;
thread_local std::vector<std::function<void()>>* rehearsed_jobs = nullptr;

void rehearse() {
  std::vector<std::function<void()>> jobs;
  rehearsed_jobs = &jobs;
  const std::unique_ptr<void, void (*)(void*)> until_the_end(
      &jobs, [](void*) { rehearsed_jobs = nullptr; });
  try {
    (*std::exchange(work_to_rehearse, nullptr))();
    if (jobs.size() > 1) platform::run_on_all_cores(jobs);
  } catch (const Error&) {
    return;  // the real launches throw it again, unless it was for the rehearsal's own memory
  }
}

/// The most recently created kernels, by key. The oldest is evicted first.
class KernelCache {
 public:
  static KernelCache& get() {
    static auto* const cache = new KernelCache;
    return *cache;
  }

  template <class Make>
  std::shared_ptr<detail::KernelState> find(const std::string& key, Make make) {
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(key); known != kernels_.end()) return known->second;
    constexpr size_t capacity = 1024;
    if (oldest_first_.size() == capacity) {
      kernels_.erase(oldest_first_.front());
      oldest_first_.pop_front();
    }
    return kernels_[oldest_first_.emplace_back(key)] = make();
  }

  /// Called from `make`. If lambdas from one line have the same operations but different hashes,
  /// they differ in a constant.
  void warn_if_recompiled(const tracing::Lambda& lambda) {
    constexpr size_t too_many = 8;
    const ir::Location where = lambda.module.location;
    std::string site = ir::to_string(where);
    for (const ir::Op& op : lambda.module.kernel().ops)
      site +=
          {static_cast<char>(op.code), static_cast<char>(op.type), static_cast<char>(op.operation)};
    for (const std::string& text : lambda.module.texts) site += text;
    std::set<ir::Hash>& seen = versions_[site];
    if (seen.size() == too_many || !seen.insert(lambda.hash).second || seen.size() < too_many)
      return;
    ir::warn(
        "{}: warning: this lambda has been compiled {} times, since a number that it captures is "
        "a constant of its kernel; write param(k) for one that changes\n",
        ir::to_string(where), too_many);
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<detail::KernelState>> kernels_;
  std::deque<std::string> oldest_first_;
  std::map<std::string, std::set<ir::Hash>> versions_;
};

uint64_t word_of(const void* pointer) { return std::bit_cast<uint64_t>(pointer); }

}  // namespace

KernelPlan::KernelPlan(const ArrayCall& call, const LaunchConfig& config, const void* body)
    : call_(call), config_(config) {
  key_.reserve(512);
  arguments_.reserve(8);
  visited_.reserve(8);
  key_ = config.name;
  add_to_key({word_of(body), word_of(call.device), static_cast<uint64_t>(config.max_registers),
              static_cast<uint64_t>(call.options.math)});
  add_to_key(call.options);
}

void KernelPlan::add_to_key(std::initializer_list<uint64_t> words) {
  key_.append(reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(uint64_t));
}

void KernelPlan::add_to_key(SourceLocation line) {
  add_to_key({word_of(line.file_name()), line.line()});
}

void KernelPlan::add_span(const UntypedSpan& span, const Layout& layout, bool is_output) {
  arguments_.push_back({.layout = &layout,
                        .span = &span,
                        .is_writable = is_output,
                        .name = is_output ? "output" : "input"});
}

size_t KernelPlan::add_value(const Layout& layout, const void* bytes) {
  add_to_key({word_of(&layout)});
  arguments_.push_back({.layout = &layout, .bytes = bytes, .name = "value"});
  return arguments_.size() - 1;
}

size_t KernelPlan::add_size(int64_t size) {
  arguments_.push_back({.layout = &detail::layout_of<int64_t>(),
                        .word = static_cast<uint64_t>(size),
                        .name = "size"});
  return arguments_.size() - 1;
}

size_t KernelPlan::add_lambda(const tracing::Lambda& lambda) {
  const size_t first = arguments_.size();
  lambdas_.push_back(&lambda);
  add_to_key({lambda.hash.low, lambda.hash.high});
  add_to_key(lambda.module.location);
  for (const tracing::Capture& each : lambda.captures) {
    if (each.layout != nullptr) {
      arguments_.push_back({.layout = each.layout,
                            .span = &each.span,
                            .is_writable = each.is_written,
                            .name = "captured"});
    } else {
      const Layout& layout = layout_for({tracing::type_of_host_parameter(each.scalar)});
      arguments_.push_back({.layout = &layout, .word = each.scalar.bits, .name = "param"});
    }
  }
  return first;
}

size_t KernelPlan::add_node(const ArrayNode& node, bool is_output) {
  for (size_t i = 0; i < visited_.size(); ++i) {
    if (visited_[i].node == &node && visited_[i].is_output == is_output) return i;
  }
  const size_t number = visited_.size();
  visited_.push_back({&node, is_output, arguments_.size()});
  add_to_key({word_of(&node.kind()), word_of(node.layout), static_cast<uint64_t>(node.span.rank),
              is_output ? 1U : 0U, node.inputs.size(), node.lambda != nullptr ? 1U : 0U});
  if (node.lambda != nullptr) add_lambda(*node.lambda);
  node.add_to(*this, is_output);
  for (const HostArray& input : node.inputs) add_to_key({add_node(*input, is_output)});
  return number;
}

std::function<Array()> KernelPlan::add_array(const ArrayNode& node, bool is_output) {
  const size_t number = add_node(node, is_output);
  add_to_key({number});
  return
      [this, number] { return Array(*this, *visited_[number].node, visited_[number].is_output); };
}

NodeArguments KernelPlan::arguments_of(const ArrayNode& node, bool is_output) const {
  const auto visited = std::ranges::find_if(visited_, [&](const Visited& each) {
    return each.node == &node && each.is_output == is_output;
  });
  return {*this, visited->first_argument};
}

Scalars KernelPlan::call_lambda(const tracing::Lambda& lambda, size_t first,
                                const Scalars& given) const {
  std::vector<detail::CallArgument> captures;
  for (const Argument& each : std::span(arguments_).subspan(first, lambda.captures.size()))
    captures.push_back(each.span != nullptr ? detail::CallArgument{.view = each.view}
                                            : detail::CallArgument{.ref = each.scalars[0]});
  return tracing::call_lambda(lambda, given, captures);
}

void KernelPlan::make_parameters() {
  for (Argument& each : arguments_) {
    tracing::Recorder::current().parameter_name = each.name;
    if (each.span != nullptr) {
      each.view = detail::view_parameter(*each.layout, each.span->rank, each.is_writable);
    } else {
      each.scalars = detail::value_parameter(*each.layout);
    }
  }
}

void KernelPlan::run(const std::function<void()>& body) {
  const detail::Shape& shape = config_.shape;
  if (std::ranges::min(shape.count.sizes) == 0) return;
  bool is_new = false;
  const auto kernel = KernelCache::get().find(key_, [&] {
    is_new = true;
    for (const tracing::Lambda* each : lambdas_) KernelCache::get().warn_if_recompiled(*each);
    return detail::make_kernel(
        {std::string(config_.name),
         [] { (*body_to_trace)(); },
         {.math = call_.options.math, .max_registers = config_.max_registers, .retrace = false},
         call_.options,
         config_.is_differentiable ? tracing::Author::library_differentiable
                                   : tracing::Author::library});
  });
  if (is_new && work_to_rehearse != nullptr) rehearse();
  const std::function<void()> whole = [&] {
    make_parameters();
    body();
  };
  body_to_trace = &whole;
  detail::Shape located = shape;
  located.here = call_.options;
  const auto add_arguments = [&](detail::Arguments& all) {
    for (const Argument& each : arguments_) {
      if (each.span != nullptr) {
        add_view(all, *each.layout, *each.span, each.is_writable);
      } else {
        detail::add_value(all, *each.layout, each.bytes != nullptr ? each.bytes : &each.word);
      }
    }
  };
  const detail::StreamRef where{*call_.device, call_.options.stream};
  if (is_rehearsing())
    return rehearsed_jobs->push_back(detail::compile_job(where, kernel, located, add_arguments));
  detail::launch_with(where, *kernel, located, add_arguments);
}

bool is_rehearsing() { return rehearsed_jobs != nullptr; }

void with_kernels_compiled_together(const std::function<void()>& work) {
  if (work_to_rehearse != nullptr || is_rehearsing()) return work();
  work_to_rehearse = &work;
  const std::unique_ptr<const void, void (*)(const void*)> until_the_end(
      &work, [](const void*) { work_to_rehearse = nullptr; });
  work();
}

Elements Array::read(const std::vector<Position>& positions) const {
  std::vector<Position> whole;
  for (const Position& each : positions) whole.push_back(detail::joined({prefix_, each}));
  return NodeReader(plan_, is_output_, std::move(whole)).read(node_);
}

std::optional<detail::ViewId> Array::view() const {
  return node_.view_at(plan_.arguments_of(node_, is_output_), prefix_);
}

Scalars Array::element(detail::IndexArgument i) const {
  return detail::element(plan_.arguments_of(node_, is_output_).view(), std::span(&i.ref, 1));
}

detail::ViewId NodeArguments::view() const { return plan_.arguments_[first_].view; }

Scalars NodeArguments::value() const { return detail::copy(plan_.arguments_[first_].scalars); }

Index NodeArguments::size(size_t n) const { return plan_.size_at(first_ + n); }

Scalars NodeArguments::call(const tracing::Lambda& lambda, const Scalars& given) const {
  return plan_.call_lambda(lambda, first_, given);
}

}  // namespace knap::library
