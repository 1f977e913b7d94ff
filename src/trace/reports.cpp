// `print` and `assert_`.
#include "ir/print_format.hpp"
#include "knap/report.hpp"
#include "trace/recorder.hpp"

namespace knap {

using tracing::Recorder;

void detail::record_print(std::string_view format, std::initializer_list<Scalars> arguments) {
  Recorder& r = Recorder::current();
  ir::Op op{.code = ir::Opcode::print, .index = r.kernel.module.add_text(std::string(format))};
  for (const Scalars& argument : arguments) {
    constexpr size_t max_scalars = 64;
    if (op.args.size() + argument.size() > max_scalars)
      r.fail("print takes at most {} scalars", max_scalars);
    for (const ScalarRef& ref : argument) {
      if (&ref != argument.data()) op.bits |= uint64_t{1} << op.args.size();
      const ir::Value value = r.read(ref);
      op.args.push_back(ir::is_half(r.type_of(value)) ? r.convert(value, Scalar::f32) : value);
    }
  }
  try {
    ir::format_print(r.kernel.module, r.function, op, std::vector<uint64_t>(op.args.size()));
  } catch (const fmt::format_error& error) {
    r.fail("the format {:?} does not fit its {} arguments ({})", format, arguments.size(),
           error.what());
  }
  r.add(std::move(op));
}

void assert_(detail::Condition condition, std::string_view text) {
  Recorder& r = Recorder::current();
  r.add({.code = ir::Opcode::assertion,
         .index = r.kernel.module.add_text(std::string(text)),
         .args = {r.read(condition.ref)}});
}

}  // namespace knap
