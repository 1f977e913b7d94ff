// Runs a case on a device and on the check device, and compares every buffer whole.
#include <cmath>
#include <cstring>
#include <random>

#include "fuzz/case.hpp"
#include "ir/evaluate.hpp"
#include "runtime/devices/device_state.hpp"
#include "target/target_info.hpp"

namespace knap::fuzz {
namespace {

struct Memory {
  const detail::Layout* layout;
  Span<uint8_t> bytes;
};

bool needs_tame_floats(const Target& target) {
  return std::min(features_of(target).f32, features_of(target).f64) != Exactness::full;
}

bool is_tiny(Scalar type, uint64_t bits) {
  const auto value =
      ir::from_bits<double>(ir::evaluate(ir::ScalarOp::convert, type, Scalar::f64, bits));
  return std::abs(value) < tiny;
}

class Run {
 public:
  Run(const Case& c, const Device& dev) : case_(c), dev_(dev), random_(c.data_seed) {}

  /// What each buffer holds afterwards.
  std::vector<Memory> launch() {
    Extents own = case_.count;
    for (int d = 0; d < own.rank; ++d) own.sizes[d] = case_.items(d);
    const Extents items = own;
    own.sizes[own.rank - 1] *= case_.run;

    const std::array<Array, 2>& in = case_.inputs;
    const detail::UntypedSpan first_input = span(in[0], case_.input_size());
    const detail::UntypedSpan second_input =
        span(in[1], case_.input_size(), in[1].layout == in[0].layout);
    const detail::UntypedSpan first_output = span(case_.outputs[0], own);
    const std::array views{first_input,
                           second_input,
                           first_output,
                           case_.outputs_alias ? first_output : span(case_.outputs[1], own),
                           span({&detail::layout_of<uint32_t>()}, items),
                           span({&detail::layout_of<int64_t>()}, counter_count),
                           dev_.alloc<int>(0, int64_t{1} << (case_.large ? 32 : 2)).knap_span()};
    const std::array layouts{in[0].layout,
                             in[1].layout,
                             case_.outputs[0].layout,
                             case_.outputs[1].layout,
                             &detail::layout_of<uint32_t>(),
                             &detail::layout_of<int64_t>(),
                             &detail::layout_of<int>()};
    const uint64_t argument = edge_value(Scalar::i64, random_());
    detail::launch_with(first_input.memory->device, *kernel_of(case_), shape_of(case_),
                        [&](detail::Arguments& arguments) {
                          for (size_t i = 0; i < views.size(); ++i)
                            add_view(arguments, *layouts[i], views[i], i >= 2 && i < 6);
                          add_value(arguments, detail::layout_of<int64_t>(), &argument);
                        });
    dev_.synchronize();
    return buffers_;
  }

  static std::shared_ptr<detail::KernelState> kernel_of(const Case& c) {
    const Options options{.math = c.tame ? Math::precise : Math::reproducible,
                          .checked = c.checked,
                          .parameter_names = {"in0", "in1", "out0", "out1", "digests", "counters",
                                              "unused", "argument"},
                          .retrace = false};
    return detail::make_kernel(
        "fuzzed", [&c] { trace(c); }, options, 8, detail::SourceLocation::current());
  }

  static detail::Shape shape_of(const Case& c) {
    return c.grouped ? detail::Shape(Groups{c.count, c.group_size}) : detail::Shape(Items{c.count});
  }

 private:
  /// A view with room around it, in a new buffer of edge values or in the latest one.
  detail::UntypedSpan span(const Array& array, Extents extents, bool in_latest = false) {
    const int last = extents.rank - 1;
    const int64_t row = (extents[last] + 15) / 16 * 16;  // so that rows can be aligned
    const int64_t rows = extents[0] * extents[1] * extents[2] / extents[last];
    const int64_t elements = 3 * row * rows + 32;
    if (!in_latest) {
      std::vector<uint8_t> bytes(elements * array.layout->size);
      for (int64_t i = 0; i < elements; ++i) {
        for (const detail::Field& field : array.layout->fields) {
          uint64_t bits = edge_value(field.type, random_());
          if (case_.tame && is_tiny(field.type, bits)) bits = 0;
          std::memcpy(&bytes[i * array.layout->size + field.offset], &bits,
                      ir::size_of(field.type));
        }
      }
      buffers_.push_back({array.layout, dev_.upload(bytes)});
    }
    detail::UntypedSpan view{buffers_.back().bytes.knap_span().memory, array.layout->size,
                             extents.rank, array.offset * array.layout->size, extents.sizes};
    int64_t stride = array.step;
    for (int i = 0; i <= last; ++i) {
      const int d = array.transposed ? i : last - i;
      view.strides[d] = stride;
      if (stride < 0) view.byte_offset -= stride * (extents[d] - 1) * view.element_size;
      stride *= d == last ? row : extents[d];
    }
    return view;
  }

  const Case& case_;
  Device dev_;
  std::mt19937_64 random_;
  std::vector<Memory> buffers_;
};

std::string first_difference(const Memory& got, const Memory& wanted) {
  const std::array bytes{got.bytes.download(), wanted.bytes.download()};
  std::string difference;
  for (int64_t at = 0; at < std::ssize(bytes[0]) && difference.empty(); at += got.layout->size) {
    for (const detail::Field field : got.layout->fields) {
      ir::with_type(field.type, [&]<class T>(T) {
        std::array<T, 2> values{};
        for (size_t i = 0; i < 2; ++i)
          std::memcpy(&values[i], &bytes[i][at + field.offset], sizeof(T));
        if (ir::to_bits(values[0]) == ir::to_bits(values[1]) ||
            (std::isnan(values[0]) && std::isnan(values[1])))
          return;
        difference = fmt::format("element {}, byte {}, is {} and should be {}",
                                 at / got.layout->size, field.offset, values[0], values[1]);
      });
    }
  }
  return difference;
}

}  // namespace

std::string compare(Case c, const Device& dev) {
  c.tame = needs_tame_floats(dev.target());
  try {
    const std::vector<Memory> wanted =
        Run(c, Device::open(fmt::format("check:{}", dev.target().subgroup_size))).launch();
    const std::vector<Memory> got = Run(c, dev).launch();
    for (size_t i = 0; i < got.size(); ++i) {
      const std::string difference = first_difference(got[i], wanted[i]);
      if (!difference.empty()) return fmt::format("in buffer {}, {}", i, difference);
    }
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

std::string describe(Case c, const Device& dev) {
  c.tame = needs_tame_floats(dev.target());
  const auto sizes = [](const Extents& e) {
    return fmt::to_string(fmt::join(std::span(e.sizes).first(e.rank), " x "));
  };
  const std::string launch =
      c.grouped ? fmt::format("{} groups of {}", sizes(c.count), sizes(c.group_size))
                : sizes(c.count) + " items";
  try {
    const Target target =
        dev.target().dialect == Dialect::spirv ? Target::parse("opencl") : dev.target();
    return fmt::format("{}\n{}", launch,
                       detail::emit(*Run::kernel_of(c), target, Run::shape_of(c), c.large));
  } catch (const Error& error) {
    return fmt::format("{}\n{}\n", launch, error.what());
  }
}

}  // namespace knap::fuzz
