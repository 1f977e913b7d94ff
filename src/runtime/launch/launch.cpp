// Turns a launch's arguments into the words and the variant that a program takes.
#include <algorithm>
#include <cstring>
#include <memory_resource>

#include "emit/emit.hpp"
#include "ir/print.hpp"
#include "platform/float_environment.hpp"
#include "runtime/launch/kernel_state.hpp"
#include "runtime/launch/launch_shape.hpp"
#include "runtime/memory/memory.hpp"
#include "runtime/streams/command.hpp"

namespace knap::detail {

/// A launch's arguments. The storage is inline, so only a launch with very many arguments
/// allocates.
class Arguments {
 public:
  Arguments(StreamState& on, const KernelState& of, const Shape& over)
      : stream(on),
        device(on.device),
        kernel(of),
        shape(over),
        variant(runtime::variant_for(over, on.device.driver->target)) {
    words.reserve(usual_words);
    footprints.reserve(usual_views);
    words.resize(ir::first_user_word);
    std::copy_n(shape.count.sizes.begin(), max_launch_rank, words.begin() + ir::count_word);
  }

  /// The bytes from a view's lowest address to its highest.
  struct Footprint {
    runtime::Address begin;
    runtime::Address end;
    bool writable;
    int view;
  };

  StreamState& stream;
  DeviceState& device;
  const KernelState& kernel;
  const Shape& shape;
  passes::Variant variant;
  int views = 0;
  /// If set, the arguments are only listed here, for an observer.
  std::vector<runtime::LaunchArgument>* listed = nullptr;

 private:
  static constexpr size_t usual_words = 192;
  static constexpr size_t usual_views = 32;
  alignas(8) std::array<std::byte, usual_words * 8 + usual_views * sizeof(Footprint)> storage_;
  std::pmr::monotonic_buffer_resource arena_{storage_.data(), storage_.size()};

 public:
  std::pmr::vector<uint64_t> words{&arena_};
  std::pmr::vector<Footprint> footprints{&arena_};
};

namespace {

bool written_views_are_disjoint(std::span<Arguments::Footprint> footprints) {
  std::ranges::sort(footprints, {}, &Arguments::Footprint::begin);
  runtime::Address end_of_any = 0;
  runtime::Address end_of_written = 0;
  for (const auto [begin, end, writable, view] : footprints) {
    if (begin < (writable ? end_of_any : end_of_written)) return false;
    end_of_any = std::max(end_of_any, end);
    if (writable) end_of_written = std::max(end_of_written, end);
  }
  return true;
}

/// Passes the scratch views that `stage_copies` has added, each aligned like its original. The
/// returned memory must outlive the launch's submission.
std::vector<UntypedSpan> add_staging_buffers(Arguments& arguments, const ir::Module& module) {
  std::vector<UntypedSpan> memory;
  std::pmr::vector<uint64_t>& words = arguments.words;
  for (const auto [first, rank, element_size, is_always_needed] : module.staging_buffers) {
    UntypedSpan shape{.memory = nullptr, .element_size = element_size, .rank = rank};
    for (int d = 0; d < rank; ++d) {
      shape.extents[d] = static_cast<int64_t>(words[first + 1 + 2 * d]);
      shape.strides[d] = static_cast<int64_t>(words[first + 2 + 2 * d]);
    }
    runtime::Address address = 0;
    const bool is_used = shape.size() > 0 && (is_always_needed || !arguments.variant.disjoint);
    if (is_used) {
      const auto [begin, end] = shape.bytes();
      const int64_t lead = ir::divide_up(-begin, ir::wide_bytes) * ir::wide_bytes +
                           static_cast<int64_t>(words[first] % ir::wide_bytes);
      const UntypedSpan& scratch = memory.emplace_back(allocate_scratch(
          {arguments.device, &arguments.stream}, 1, lead + end, arguments.shape.here));
      runtime::note_use(arguments.stream, scratch.memory, true);
      address = address_of(scratch) + lead;
    }
    words.push_back(address);
    for (int d = 0; d < rank; ++d)
      words.insert(words.end(), {is_used ? uint64_t{words[first + 1 + 2 * d]} : 0,
                                 uint64_t{words[first + 2 + 2 * d]}});
  }
  return memory;
}

void check_separations(const ir::Module& module, std::span<const Arguments::Footprint> footprints,
                       SourceLocation here) {
  for (const ir::SeparationCheck& needed : module.separation_checks) {
    const auto a = std::ranges::find(footprints, needed.fetched, &Arguments::Footprint::view);
    const auto b = std::ranges::find(footprints, needed.written, &Arguments::Footprint::view);
    if (a == footprints.end() || b == footprints.end() || a->end <= b->begin || b->end <= a->begin)
      continue;
    ir::fail(here,
             "kernel {:?} writes an argument at {} while a pipeline fetches another, and the two "
             "overlap; pass a copy of what is fetched",
             module.name(), ir::to_string(needed.location));
  }
}

void check_even_spacings(const ir::Module& module, std::span<const uint64_t> words,
                         SourceLocation here) {
  for (const ir::ContiguityCheck& needed : module.contiguity_checks) {
    if (words[needed.outer_stride] == words[needed.extent] * words[needed.stride]) continue;
    ir::fail(here,
             "kernel {:?} reshapes an argument at {}, but the span given has gaps or is "
             "transposed; pass one whose elements are evenly spaced",
             module.name(), ir::to_string(needed.location));
  }
}

}  // namespace

void add_value(Arguments& arguments, const Layout& layout, const void* value) {
  for (const Field& field : layout.fields) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(value) + field.offset,
                static_cast<size_t>(ir::size_of(field.type)));
    if (arguments.listed != nullptr) arguments.listed->push_back({.word = word});
    arguments.words.push_back(word);
  }
}

void argument_out_of_range(const Arguments& arguments, Scalar type) {
  ir::fail(arguments.shape.here, "an argument of kernel {:?} does not fit its parameter's type, {}",
           arguments.kernel.definition().name, ir::name_of(type));
}

void add_view(Arguments& arguments, const Layout& layout, const UntypedSpan& span, bool writable) {
  if (span.memory != nullptr && &span.memory->device != &arguments.device) {
    ir::fail(arguments.shape.here,
             "kernel {:?} is launched on {} with a buffer that was made on {} at {}; download it "
             "and upload it there",
             arguments.kernel.definition().name, arguments.device.name, span.memory->device.name,
             ir::to_string(span.memory->made));
  }
  if (arguments.listed != nullptr) return arguments.listed->push_back({&layout, span, writable});
  const runtime::Address first = address_of(span);
  const bool is_empty = span.size() == 0;
  passes::Variant& variant = arguments.variant;
  variant.aligned = variant.aligned && first % ir::wide_bytes == 0;

  // A stride that never reaches a second element is arbitrary, so use a dense array's stride.
  Sizes strides = span.strides;
  int64_t below = 0;
  int64_t above = 0;
  int64_t dense = 1;
  for (int d = span.rank - 1; d >= 0; --d) {
    const bool is_free = is_empty || span.extents[d] == 1;
    if (is_free) strides[d] = dense;
    dense = strides[d] * span.extents[d];
    (strides[d] < 0 ? below : above) += is_free ? 0 : std::abs(strides[d]) * (span.extents[d] - 1);
    if (d < span.rank - 1)
      variant.aligned = variant.aligned && strides[d] * layout.size % ir::wide_bytes == 0;
    variant.small =
        variant.small && std::max(span.extents[d], std::abs(strides[d])) <= ir::small_limit;
  }
  variant.unit_stride = variant.unit_stride && strides[span.rank - 1] == 1;
  int smallest_scalar = 8;
  for (const Field& field : layout.fields)
    smallest_scalar = std::min(smallest_scalar, ir::size_of(field.type));
  variant.small =
      variant.small && (below + above + 1) * layout.size <= ir::small_limit * smallest_scalar;

  const int view = arguments.views++;
  if (view < 32 && !is_regular(span)) variant.regular_views &= ~(1U << view);

  arguments.words.push_back(first);
  for (int d = 0; d < span.rank; ++d) {
    arguments.words.push_back(static_cast<uint64_t>(span.extents[d]));
    arguments.words.push_back(static_cast<uint64_t>(strides[d]));
  }
  if (is_empty || span.memory == nullptr) return;
  arguments.device.at(arguments.shape.here, [&](runtime::Driver&) {
    runtime::note_use(arguments.stream, span.memory, writable);
  });
  arguments.footprints.push_back({first - static_cast<uint64_t>(below * layout.size),
                                  first + static_cast<uint64_t>((above + 1) * layout.size),
                                  writable, view});
}

namespace {

/// A launch that is made `again` must not trace its lambda, whose captures may be gone.
void queue_launch(StreamRef where, KernelState& kernel, const Shape& shape,
                  void (*add)(Arguments&, const void*), const void* context, bool again) {
  DeviceState& device = where.device;
  const ir::LaunchForm form =
      runtime::checked_form(shape, device.driver->target, kernel.definition().name);
  Arguments arguments(device.own_stream(where.stream, shape.here), kernel, shape);
  runtime::Observer* observer = runtime::observer_for(device);
  std::vector<runtime::LaunchArgument> listed;
  if (observer != nullptr) arguments.listed = &listed;
  add(arguments, context);
  if (std::ranges::min(shape.count.sizes) == 0) {
    // Trace even an empty launch, so that errors in the kernel are reported for every size.
    kernel.module_for(device.driver->target, form, shape.here);
    return;
  }
  if (device.driver->target.dialect == Dialect::interpreted && !again)
    kernel.check_unchanged(device.driver->target, form, shape.here);
  if (observer != nullptr)
    return observer->launch(where, {kernel.shared_from_this(), shape, std::move(listed)});
  arguments.variant.disjoint = written_views_are_disjoint(arguments.footprints);
  const KernelState::Built& built = kernel.built_for(device, form, arguments.variant, shape.here);
  const ir::Module& module = *built.kernel.module;
  check_even_spacings(module, arguments.words, shape.here);
  check_separations(module, arguments.footprints, shape.here);
  device.at(shape.here, [&](runtime::Driver&) {
    const std::vector<UntypedSpan> staging_buffers = add_staging_buffers(arguments, module);
    if (built.tables.memory != nullptr) {
      runtime::note_use(arguments.stream, built.tables.memory, false);
      arguments.words.push_back(address_of(built.tables));
    }
    runtime::submit(arguments.stream, {.kind = runtime::Command::Kind::launch,
                                       .kernel = &built.kernel,
                                       .words = arguments.words});
  });
}

}  // namespace

void launch(StreamRef where, KernelState& kernel, const Shape& shape,
            void (*add)(Arguments&, const void*), const void* context) {
  queue_launch(where, kernel, shape, add, context, false);
}

std::function<void()> compile_job(StreamRef where, std::shared_ptr<KernelState> kernel,
                                  const Shape& shape, const std::function<void(Arguments&)>& add) {
  DeviceState& device = where.device;
  const ir::LaunchForm form =
      runtime::checked_form(shape, device.driver->target, kernel->definition().name);
  Arguments arguments(device.own_stream(where.stream, shape.here), *kernel, shape);
  add(arguments);
  arguments.variant.disjoint = written_views_are_disjoint(arguments.footprints);
  kernel->module_for(device.driver->target, form, shape.here);
  return [&device, kernel = std::move(kernel), form, variant = arguments.variant,
          here = shape.here] { kernel->built_for(device, form, variant, here); };
}

KernelInfo compile(DeviceState& device, KernelState& kernel, const Shape& shape) {
  const Target& target = device.driver->target;
  const ir::LaunchForm form = runtime::checked_form(shape, target, kernel.definition().name);
  return kernel.built_for(device, form, runtime::variant_for(shape, target), shape.here)
      .kernel.program->info;
}

std::string emit(KernelState& kernel, const Target& target, const Shape& shape, bool any_views) {
  const ir::LaunchForm form = runtime::checked_form(shape, target, kernel.definition().name);
  passes::Variant variant = runtime::variant_for(shape, target);
  if (any_views)
    variant = {.folded = variant.folded,
               .threads = variant.threads,
               .merged = variant.merged,
               .merges_only_ones = variant.merges_only_ones};
  const ir::Module& module = *kernel.module_for(target, form, shape.here);
  const platform::DefaultFloatEnvironment defaults;
  if (target.dialect == Dialect::interpreted) return ir::to_string(module);
  return emitter::emit(passes::lower(module, target, variant.for_kernel(module)), target,
                       module.debug)
      .text;
}

}  // namespace knap::detail

void knap::runtime::run(detail::StreamRef where, const Launch& launch) {
  const auto add = [](detail::Arguments& all, const void* context) {
    for (const LaunchArgument& each : static_cast<const Launch*>(context)->arguments)
      each.layout != nullptr ? add_view(all, *each.layout, each.span, each.is_writable)
                             : all.words.push_back(each.word);
  };
  const ObserverScope unseen(nullptr);
  detail::queue_launch(where, *launch.kernel, launch.shape, add, &launch, true);
}
