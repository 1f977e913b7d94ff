// The printer: statements and control flow.
#include <algorithm>

#include "emit/printer.hpp"
#include "target/target_info.hpp"

namespace knap::emitter {

void Printer::define(Value v, const Expr& value) {
  if (nesting_->uses[v] == 0) return line(value.text + ";");
  // On a CPU, `first + lane` is represented by just `first`, and needs no second name.
  if (op(v).is(ScalarOp::add) && value.text == value_names_[op(v).args[0]] &&
      parts_->part[v] == parts_->part[op(v).args[0]]) {
    value_names_[v] = value.text;
    return;
  }
  // Clang follows both sides of a `?:` back through every constant that it reads, which for a chain
  // of
  // selects takes exponential time.
  const bool selects = value.text.find('?') != std::string::npos;
  line(
      fmt::format("{}{} {} = {};", selects ? "" : "const ", type_of(v), name_value(v), value.text));
}

void Printer::print_assignment(const std::string& place, Value value, const std::string& text) {
  const Op& source = op(value);
  if (nesting_->is_nested[value] && source.code == Opcode::compute &&
      !ir::is_comparison(source.operation) && !symbol_of(source.operation).empty() &&
      source.type != Scalar::boolean && op(source.args[0]).code != Opcode::compute) {
    const std::string_view symbol = symbol_of(source.operation);
    const std::string start = fmt::format("{} {} ", place, symbol);
    if (text.starts_with(start))
      return line(fmt::format("{} {}= {};", place, symbol, text.substr(start.size())));
  }
  line(fmt::format("{} = {};", place, text));
}

void Printer::print_call(Value v) {
  const ir::Function& callee = module_.functions[op(v).index];
  std::vector<Expr> arguments;
  for (size_t i = 0; i < callee.parameters.size(); ++i) {
    const ir::Parameter& parameter = callee.parameters[i];
    const Value given = op(v).args[i];
    arguments.push_back(parameter.role == ir::Role::array ? passed_array(given, parameter)
                        : parameter.is_uniform            ? use(given)
                                                          : stored_in(no_value, given));
  }
  std::vector<std::string>& results = results_of(v);
  for (const Scalar type : callee.results) {
    results.push_back(names_.numbered("t"));
    if (callee.results.size() == 1) continue;
    line(fmt::format("{} {};", passed_type(type), results.back()));
    arguments.push_back({(features_of(job_.target).has_pointers ? "&" : "") + results.back()});
  }
  const std::string called = call(function_names_[op(v).index], arguments).text;
  if (results.size() != 1) return line(called + ";");
  line(fmt::format("const {} {} = {};", passed_type(callee.results[0]), results[0], called));
}

void Printer::print_raw(Value v) {
  const Op& raw = op(v);
  std::vector<Expr> arguments;
  results_of(v).resize(raw.args.size());
  for (size_t i = 0; i < raw.args.size(); ++i) {
    arguments.push_back(use(raw.args[i]));
    if ((raw.bits >> i & 1) == 0) continue;
    const std::string& name = results_of(v)[i] = names_.numbered("t");
    line(fmt::format("{} {} = {};", type_of(raw.args[i]), name, arguments[i].text));
    arguments[i] = {name};
  }
  const std::string text = raw_text(raw, arguments);
  if (raw.type != Scalar::none) return define(v, {"(" + text + ")"});
  line(fmt::format("{{ {}\n}}", text));
}

std::string Printer::declare_storage(Value v, std::string_view stem, const std::string& type,
                                     const std::string& dimensions) {
  if (!parts_->is_in_frame[v]) return fmt::format("{} {}{}", type, name_value(v, stem), dimensions);
  return value_names_[v] = frame_names_[v] = add_to_frame(type, dimensions);
}

void Printer::statement(Value v) {
  const Op& each = op(v);
  const int subgroups = module_.form.subgroups_per_group(job_.target.subgroup_size);
  const std::string copies = each.per_subgroup ? fmt::format("[{}]", subgroups) : "";
  switch (each.code) {
    case Opcode::slot: {
      const std::string initial = each.args.empty() ? "" : " = " + stored_in(v, each.args[0]).text;
      line(declare_storage(v, "v", type_of(v), copies) + initial + ";");
      if (each.per_subgroup) source_.stack_bytes += int64_t{8} * module_.form.items_per_group();
      break;
    }
    case Opcode::allocate: {
      const int size = ir::size_of(each.type);
      // GCC assumes that a vector access cannot touch an array smaller than the vector.
      const bool is_simd = execution_of(job_.target) == Execution::simd;
      const int64_t least = is_simd ? int64_t{8} * job_.target.subgroup_size : size;
      const int64_t count = std::max(static_cast<int64_t>(each.bits), least) / size;
      // An array of bytes may hold a struct's wider members.
      const std::string_view alignment = each.overaligned ? "_Alignas(64) "
                                         : size == 1      ? spelling_.aligned_bytes
                                                          : "";
      const std::string type = fmt::format("{}{}", alignment, type_name(each.type));
      line(declare_storage(v, ir::name_of(each.space), type, fmt::format("{}[{}]", copies, count)) +
           ";");
      source_.stack_bytes += count * size * (each.per_subgroup ? subgroups : 1);
      break;
    }
    case Opcode::set:
      print_assignment(slot_name(each.args[0]).text, each.args[1],
                       stored_in(each.args[0], each.args[1]).text);
      break;
    case Opcode::streaming_store:
    case Opcode::store:
      print_assignment(element(v).text, each.args[2], use(each.args[2]).text);
      break;
    case Opcode::call: print_call(v); break;
    case Opcode::raw: print_raw(v); break;
    case Opcode::constant:
    case Opcode::parameter:
    case Opcode::compute:
    case Opcode::intrinsic:
    case Opcode::lookup:
    case Opcode::result:
    case Opcode::address:
    case Opcode::bounds:
    case Opcode::opaque_zero:
    case Opcode::views_overlap:
    case Opcode::views_aligned:
    case Opcode::view_is_regular:
    case Opcode::tile:
    case Opcode::launch_id:
    case Opcode::launch_count:
    case Opcode::grid_id:
    case Opcode::flat_local_id:
    case Opcode::subgroup_id:
    case Opcode::lane:
    case Opcode::assume_uniform:
    case Opcode::get:
    case Opcode::load:
    case Opcode::atomic:
    case Opcode::barrier:
    case Opcode::shuffle:
    case Opcode::ballot:
    case Opcode::any:
    case Opcode::print:
    case Opcode::assertion:
    case Opcode::probe:
    case Opcode::if_:
    case Opcode::else_:
    case Opcode::loop:
    case Opcode::for_:
    case Opcode::each_subgroup:
    case Opcode::end:
    case Opcode::break_:
    case Opcode::continue_:
    case Opcode::return_: define(v, expression(v));
  }
}

std::string Printer::jump_text(Value v) {
  const Op& jump = op(v);
  if (jump.code != Opcode::return_) return jump.code == Opcode::break_ ? "break;" : "continue;";
  if (jump.args.size() == 1)
    return fmt::format("return {};", stored_in(no_value, jump.args[0]).text);
  for (size_t i = 0; i < jump.args.size(); ++i) {
    line(fmt::format("{}{} = {};", features_of(job_.target).has_pointers ? "*" : "",
                     results_of(no_value)[i], stored_in(no_value, jump.args[i]).text));
  }
  return "return;";
}

Value Printer::next_statement(Value v) const {
  do {
    ++v;
  } while (nesting_->is_nested[v]);
  return v;
}

bool Printer::is_lone_jump(Value branch) const {
  if (op(branch).code != Opcode::if_ || parts_->any) return false;
  const Value first = next_statement(branch);
  return op(first).is_jump() && op(first).args.size() <= 1 && op(first + 1).code == Opcode::end;
}

Value Printer::print_if(Value v) {
  const std::string head = fmt::format("if ({})", use(op(v).args[0]).text);
  if (!is_lone_jump(v)) {
    open_block(head);
    return v;
  }
  line(head + " " + jump_text(next_statement(v)));
  return regions_->end(v);
}

Value Printer::print_else(Value v) {
  names_.close_scope();
  --depth_;
  const Value first = next_statement(v);
  if (op(first).code != Opcode::if_ || regions_->end(first) + 1 != regions_->close(v) ||
      parts_->any) {
    open_block("} else");
    return v;
  }
  joins_outer_else_[first] = true;
  open_block(fmt::format("}} else if ({})", use(op(first).args[0]).text));
  return first;
}

Value Printer::print_loop(Value v) {
  const Value first = next_statement(v);
  if (!is_lone_jump(first) || op(next_statement(first)).code != Opcode::break_) {
    open_block("for (;;)");
    return v;
  }
  const Value stop = op(first).args[0];
  const Op& test = op(stop);
  Expr go_on;
  if (nesting_->is_nested[stop] && test.is(ScalarOp::bit_not)) {
    go_on = use(test.args[0]);
  } else if (nesting_->is_nested[stop] && test.code == Opcode::compute &&
             ir::is_comparison(test.operation) && ir::is_integer(op(test.args[0]).type)) {
    go_on = compared(ir::negated(test.operation), op(test.args[0]).type, use(test.args[0]),
                     use(test.args[1]));
  } else {
    go_on = prefix("!", use(stop));
  }
  open_block(fmt::format("while ({})", go_on.text));
  return regions_->end(first);
}

void Printer::print_for(Value v) {
  const Op& loop = op(v);
  const Expr begin = use(loop.args[0]);
  const Expr end = use(loop.args[1]);
  const Expr step = use(loop.args[2]);
  names_.open_scope();
  const std::string& counter = name_value(v);
  std::string advance = fmt::format("{} += {}", counter, step.text);
  if (op(loop.args[2]).code == Opcode::constant) {
    if (op(loop.args[2]).bits == 1) advance = "++" + counter;
    if (loop.downward && (!ir::is_signed(loop.type) || op(loop.args[2]).bits == UINT64_MAX))
      advance = "--" + counter;
  }
  begin_for(v);
  line(fmt::format(
      "for ({} {} = {}; {}; {}) {{", type_name(loop.type), counter, begin.text,
      compared(loop.downward ? ScalarOp::gt : ScalarOp::lt, loop.type, {counter}, end).text,
      advance));
  ++depth_;
}

Value Printer::print_from(Value v) {
  if (nesting_->is_nested[v]) return v;
  const Op& each = op(v);
  location_ = each.location;
  switch (each.code) {
    case Opcode::if_: return print_if(v);
    case Opcode::else_: return print_else(v);
    case Opcode::loop: return print_loop(v);
    case Opcode::for_: print_for(v); break;
    case Opcode::each_subgroup:
      in_phase_ = true;
      open_block(fmt::format("for (int sub = 0; sub < {}; ++sub)", each.bits));
      break;
    case Opcode::end:
      if (op(regions_->opener(v)).code == Opcode::each_subgroup) in_phase_ = false;
      if (!joins_outer_else_[regions_->opener(v)]) close_block();
      break;
    default:
      if (!each.is_jump()) {
        statement(v);
      } else if (const std::string jump = jump_text(v);
                 jump != "return;" || v + 1 < function_->size()) {
        line(jump);
      }
  }
  return v;
}

}  // namespace knap::emitter
