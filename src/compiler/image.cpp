#include "compiler/image.hpp"

#include <algorithm>

#include <map>
#include "compiler/dump.hpp"
#include "emit/parts.hpp"
#include "passes/prepare/check_limits.hpp"
#include "platform/float_environment.hpp"
#include "target/target_info.hpp"

namespace knap::compiler {
namespace {

void check_argument_count(const ir::Module& module, const Target& target,
                          std::span<const emitter::Argument> arguments) {
  // OpenCL takes an array as a buffer and an offset.
  const bool has_offsets = target.dialect == Dialect::opencl || target.dialect == Dialect::spirv;
  const int64_t words =
      std::ssize(arguments) +
      (has_offsets ? std::ranges::count(arguments, true, &emitter::Argument::is_array) : 0);
  if (const int64_t most = limits_of(target).max_argument_bytes / 8; words > most) {
    ir::fail_to_fit(
        module.location,
        "kernel {:?} needs {} scalars and addresses as arguments, but {} takes {}; put some "
        "in a Buffer",
        module.name(), words, target.name, most);
  }
}

/// Named numbers, of which those that are 0 are left out. A later release can add one with no new
/// version, and only the files that need it are then closed to this release.
void write_fields(Writer& out, std::map<std::string_view, uint64_t> fields) {
  std::erase_if(fields, [](const auto& field) { return field.second == 0; });
  out.number(fields.size());
  for (const auto& [name, value] : fields) {
    out.text(name);
    out.number(value);
  }
}

void read_fields(Reader& in, const std::map<std::string_view, uint64_t*>& known) {
  for (uint64_t left = in.number(); left > 0; --left) {
    const std::string_view name = in.text();
    if (!known.contains(name))
      throw SystemError(fmt::format("it needs {:?}, which this knap does not know; upgrade knap",
                                    name.substr(0, 40)));
    *known.at(name) = in.number();
  }
}

}  // namespace

Image make_image(const ir::Module& module, const Target& target, const passes::Variant& variant,
                 const Compile& compile) {
  const platform::DefaultFloatEnvironment defaults;
  const passes::Lowered lowered = passes::lower(module, target, variant);
  const emitter::Source source = emitter::emit(lowered, target, module.debug);
  check_argument_count(module, target, source.arguments);
  dump_variant(module, target, lowered, source);
  Image image{.variant = variant,
              .items_per_thread = lowered.items_per_thread,
              .entry = source.entry,
              .arguments = source.arguments,
              .shared_bytes = passes::shared_bytes(lowered.module.kernel()),
              .dynamic_shared_bytes = source.dynamic_shared_bytes,
              .frame_bytes = source.stack_bytes,
              .is_optimised = !emitter::is_too_long_to_optimise(
                  lowered.module, execution_of(target) == Execution::simd),
              .bytes = {}};
  // A stack frame holds spilled values as well as arrays. Unoptimised code spills every vector.
  for (const ir::Function& function : lowered.module.functions)
    image.frame_bytes += int64_t{!image.is_optimised                                 ? 512
                                 : emitter::longest_part(function) < function.size() ? 128
                                                                                     : 16} *
                         function.size();
  try {
    image.bytes = compile(source.text, lowered.module);
    return image;
  } catch (const Rejected& rejected) {
    std::string log = rejected.what();
    try {
      compile(emitter::emit(lowered, target, true).text, lowered.module);
    } catch (const Rejected& at_users_lines) {
      log = at_users_lines.what();
    }
    ir::fail(module.location, "the compiler for {} rejected kernel {:?}{}:\n{}", target.name,
             module.name(), module.has_raw_text() ? "; check its raw text" : "", log);
  }
}

void write(Writer& out, const Image& image) {
  const passes::Variant& v = image.variant;
  const int mapping = (v.folded ? 1 : 0) + (v.merges_only_ones ? 2 : 0) + 4 * v.merged;
  for (const int64_t each : std::initializer_list<int64_t>{
           v.unit_stride, v.aligned, v.disjoint, v.small, mapping, v.threads[0], v.threads[1],
           v.threads[2], image.items_per_thread, image.is_optimised, image.shared_bytes,
           image.dynamic_shared_bytes, image.frame_bytes, std::ssize(image.arguments)})
    out.number(static_cast<uint64_t>(each));
  for (const auto [word, type, is_array, box_form] : image.arguments) {
    out.number(word);
    out.number(is_array ? 1 : 0);
    out.text(ir::name_of(type));
    write_fields(out, {{"box_form", box_form}});
  }
  out.text(image.entry);
  out.text(image.bytes);
  write_fields(out, {{"regular_views", v.regular_views}});
}

Image read_image(Reader& in, uint64_t version) {
  Image image;
  passes::Variant& v = image.variant;
  for (bool* each : {&v.unit_stride, &v.aligned, &v.disjoint, &v.small}) *each = in.number(1) == 1;
  const uint64_t mapping = in.number(10);
  v.folded = (mapping & 1) != 0;
  v.merges_only_ones = (mapping & 2) != 0;
  v.merged = static_cast<int8_t>(mapping / 4);
  for (int16_t& each : v.threads) each = static_cast<int16_t>(in.number(1024, 1));
  image.items_per_thread = static_cast<int>(in.number(ir::wide_bytes, 1));
  image.is_optimised = in.number(1) == 1;
  image.shared_bytes = static_cast<int64_t>(in.number(INT32_MAX));
  image.dynamic_shared_bytes = static_cast<int64_t>(in.number(INT32_MAX));
  image.frame_bytes = static_cast<int64_t>(in.number(INT64_MAX));
  for (uint64_t left = in.number(4096); left > 0; --left) {
    emitter::Argument& each = image.arguments.emplace_back();
    each.word = static_cast<int>(in.number(INT32_MAX));
    each.is_array = in.number(1) == 1;
    const std::string_view name = in.text();
    for (each.type = ir::Scalar::f64; ir::name_of(each.type) != name;) {
      each.type = static_cast<ir::Scalar>(static_cast<int>(each.type) - 1);
      if (each.type == ir::Scalar::none) throw Malformed();
    }
    if (version > 1) read_fields(in, {{"box_form", &each.box_form}});
  }
  image.entry = in.text();
  image.bytes = in.text();
  uint64_t regular_views = 0;
  if (version > 1) read_fields(in, {{"regular_views", &regular_views}});
  v.regular_views = static_cast<uint32_t>(regular_views);
  return image;
}

}  // namespace knap::compiler
