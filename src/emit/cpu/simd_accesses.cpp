#include "emit/cpu/simd_printer.hpp"

namespace knap::emitter {

// A GPU hides a group's load latency by running other groups. A CPU's hardware prefetcher loses
// track of the short runs that a group reads, so each load prefetches the next group's data.
Expr SimdPrinter::dense_address(Value v, int vectors) {
  constexpr int64_t farthest = 128 << 10;
  const Op& accessed = op(v);
  Expr address = prefix("&", element(v));
  const int size = ir::size_of(accessed.type);
  const int64_t distance = group_strides_[accessed.args[1]].value_or(0) * size;
  if (accessed.code != Opcode::load || op(accessed.args[0]).space != ir::Space::global ||
      distance == 0 || std::abs(distance) > farthest)
    return address;
  const std::string function = helper(
      "fetching_ahead", "const void*",
      "(const void* p, int distance, int bytes) {\n  for (int i = 0; i < bytes; i += 64) "
      "__builtin_prefetch((const void*)((uintptr_t)p + distance + i), 0, 2);\n  return p;\n}");
  return call(function,
              {address, {fmt::to_string(distance)}, {fmt::to_string(vectors * lanes_ * size)}});
}

Expr SimdPrinter::access(Value v) {
  const Op& accessed = op(v);
  const bool is_load = accessed.code == Opcode::load;
  const bool masked = is_masked(accessed);
  const Value index = accessed.args[1];
  std::string function;
  std::vector<Expr> arguments;
  if (is_load && strides_[index] == -1) {
    arguments = {{fmt::format("&{} - {}", element(v).text, lanes_ - 1)}};
    if (masked) arguments.push_back(call(reversal(Scalar::boolean), {use(accessed.guard)}));
    return call(reversal(accessed.type), {call(load(accessed.type, masked), arguments)});
  }
  if (strides_[index] == 1) {
    function = is_load ? load(accessed.type, masked) : store(accessed.type, masked);
    if (accessed.code == Opcode::streaming_store && !masked)
      function = streaming_store(accessed.type);
    arguments = {dense_address(v, 1)};
  } else if (has_run_time_stride_[index]) {
    function = spaced(accessed.type, is_load, masked);
    arguments = {prefix("&", element(v)), stride_of(index)};
  } else if (strides_[index] && !masked) {
    function = strided(accessed.type, is_load);
    arguments = {prefix("&", element(v)), {fmt::to_string(strides_[index].value_or(0))}};
  } else {
    function = is_load ? gather(accessed.type, op(index).type, masked)
                       : scatter(accessed.type, op(index).type, masked);
    arguments = {pointer(accessed.args[0], accessed.type), vector(index)};
  }
  if (!is_load) arguments.push_back(vector(accessed.args[2]));
  if (masked) arguments.push_back(use(accessed.guard));
  const Expr general = call(function, arguments);
  return strides_[index] == 1 ? general : with_pattern(v, 1, general);
}

// A table that fits one vector is read with a shuffle.
Expr SimdPrinter::look_up(const Op& lookup) {
  const Expr entries{table(lookup)};
  const Expr index = vector(lookup.args[0]);
  if (std::cmp_greater(lookup.bits, lanes_))
    return call(gather(lookup.type, Scalar::i32, false), {entries, index});
  return call(shuffle(lookup.type), {call(load(lookup.type, false), {entries}), index});
}

// Atomics and raw text work on scalars, so they are scalarised into a loop over the active lanes.
void SimdPrinter::lane_by_lane(Value v) {
  const Op& each = op(v);
  std::vector<Expr> arguments;
  results_of(v).resize(each.args.size());
  for (size_t i = 0; i < each.args.size(); ++i) {
    const Value arg = each.args[i];
    const bool is_assigned = each.code == Opcode::raw && (each.bits >> i & 1) != 0;
    const bool is_address = op(arg).code == Opcode::address;
    const Value value = is_address ? op(arg).args[1] : arg;
    Expr in_lane;
    if (op(arg).is_array()) {
      in_lane = pointer(arg, each.type);
    } else if (strides_[value] == 0 && !is_assigned) {
      in_lane = use(value);
    } else {
      const std::string name = names_.numbered("t");
      line(fmt::format("{} {} = {{{}}};", lanes_type(op(value).type), name, vector(value).text));
      const bool is_bool = op(value).type == Scalar::boolean;
      in_lane = {is_bool && !is_assigned ? fmt::format("({}.lane[l] != 0)", name)
                                         : name + ".lane[l]"};
      results_of(v)[i] = is_bool ? fmt::format("({}.all != 0)", name) : name + ".all";
    }
    if (is_address) {
      in_lane = prefix(
          "&",
          {fmt::format("{}[{}]", pointer(op(arg).args[0], op(arg).type).within(Precedence::primary),
                       in_lane.text)});
    }
    arguments.push_back(in_lane);
  }

  std::string work;
  if (each.code == Opcode::raw) {
    work = raw_text(each, arguments);
  } else {
    arguments[1] = prefix(
        "&", {fmt::format("{}[{}]", arguments[0].within(Precedence::primary), arguments[1].text)});
    work = call(atomic_helper(each, each.scope == Scope::device), std::span(arguments).subspan(1))
               .text;
  }
  const bool has_result = each.type != Scalar::none && nesting_->uses[v] > 0;
  const std::string result = has_result ? names_.numbered("t") : "";
  if (has_result) line(fmt::format("{} {} = {{0}};", lanes_type(each.type), result));

  if (is_masked(each)) {
    open_block(fmt::format("for (unsigned lanes = {}({}); lanes; lanes &= lanes - 1)", lane_bits(),
                           use(each.guard).text));
    line("const int l = __builtin_ctz(lanes);");
  } else {
    open_block(fmt::format("for (int l = 0; l < {}; ++l)", lanes_));
  }
  if (!has_result) {
    line(each.type == Scalar::none ? work : work + ";");
  } else if (each.type == Scalar::boolean) {
    line(fmt::format("{}.lane[l] = ({}) ? -1 : 0;", result, work));
  } else {
    line(fmt::format("{}.lane[l] = ({})({});", result, type_name(each.type), work));
  }
  close_block();
  if (has_result) define(v, {result + ".all"});
}

}  // namespace knap::emitter
