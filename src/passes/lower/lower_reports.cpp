#include "passes/lower/lower_reports.hpp"

#include <algorithm>

#include "ir/log_layout.hpp"
#include "ir/regions.hpp"

namespace knap::passes {

using namespace ir;
using ir::Function;  // not the public one

namespace {

class ReportLowering {
 public:
  explicit ReportLowering(Module& module)
      : module_(module),
        source_(module.kernel()),
        map_(source_, no_value),
        log_name_(module.add_text("log")) {}

  /// One function records all bounds faults. Inlined, its copies would make up most of the kernel.
  Function fault_function() {
    begin({.name = module_.add_text("record_fault")});
    Operands fields;
    while (fields.size() < header_fields + log::fault_values)
      fields.push_back(new_parameter({.type = Scalar::i64}));
    fault(fields);
    return std::move(out_);
  }

  Function kernel() {
    begin(source_.header());
    tag_ = new_parameter(
        {.type = Scalar::i64, .name = module_.add_text("log_tag"), .word = log_tag_word});
    for (at_ = 0; at_ < source_.size(); ++at_) {
      Op op = source_[at_];
      for_each_input(op, [&](Value& input) { input = map_[input]; });
      if (op.code == Opcode::print) {
        print(op);
      } else if (op.code == Opcode::assertion) {
        add({.code = Opcode::if_, .args = {compute(ScalarOp::bit_not, {op.args[0]})}});
        Operands fields = header();
        if (op.implicit) fields[0] = number(log::implicit_mark | implicit_assertions_++);
        fields.append(std::span(op.args).subspan(1));
        fault(fields);
        add({.code = Opcode::end});
      } else if (module_.checked && op.guard != no_value) {
        map_[at_] = checked_access(std::move(op));
      } else {
        map_[at_] = out_.append(std::move(op));
      }
    }
    return std::move(out_);
  }

 private:
  using O = ScalarOp;
  static constexpr size_t header_fields = 6;

  void begin(Function header) {
    out_ = std::move(header);
    log_ = new_parameter({.role = Role::array,
                          .type = Scalar::u32,
                          .space = Space::global,
                          .writable = true,
                          .name = log_name_,
                          .word = log_word});
  }
  Value add(Op op) {
    op.location = at_ == no_value ? module_.location : source_[at_].location;
    return out_.append(std::move(op));
  }
  Value new_parameter(const Parameter& p) {
    out_.parameters.push_back(p);
    return out_.append({.code = Opcode::parameter,
                        .type = p.type,
                        .space = p.space,
                        .index = static_cast<uint32_t>(out_.parameters.size() - 1)});
  }
  Value number(int64_t value, Scalar type = Scalar::i64) {
    return add({.type = type, .bits = to_bits(value)});
  }
  Value compute(O operation, Operands args, Scalar type = Scalar::none) {
    if (type == Scalar::none)
      type = is_comparison(operation) ? Scalar::boolean : out_[args.back()].type;
    return add(
        {.code = Opcode::compute, .type = type, .operation = operation, .args = std::move(args)});
  }
  Value convert(Value value, Scalar type) { return compute(O::convert, {value}, type); }
  Value count(log::Word word, Atomic kind, int64_t amount = 0) {
    Op op{
        .code = Opcode::atomic, .type = Scalar::u32, .atomic = kind, .args = {log_, number(word)}};
    if (kind == Atomic::add) op.args.push_back(number(amount, Scalar::u32));
    return add(std::move(op));
  }

  void store_word(Value record, int word, Value value) {
    const Value index = compute(O::add, {record, number(word)});
    add({.code = Opcode::store,
         .type = Scalar::u32,
         .args = {log_, index, convert(value, Scalar::u32)}});
  }

  void store_value(Value record, int word, Value value) {
    const Scalar type = out_[value].type;
    if (is_float(type)) value = compute(O::bit_cast, {value}, unsigned_of_size(size_of(type)));
    value = convert(value, Scalar::u64);
    store_word(record, word, value);
    store_word(record, word + 1, compute(O::shr, {value, number(32, Scalar::u64)}));
  }

  /// A record's header: the operation, the launch's tag, the local id and the launch ids.
  Operands header() {
    const LaunchForm& form = module_.form;
    const Op local_id{.code = Opcode::flat_local_id,
                      .type = Scalar::i32,
                      .bits = static_cast<uint64_t>(form.items_per_group())};
    Operands fields{number(at_ + 1), tag_,
                    form.grouped ? convert(add(local_id), Scalar::i64) : number(0)};
    for (uint32_t d = 0; d < 3; ++d) {
      fields.push_back(std::cmp_less(d, form.rank)
                           ? add({.code = Opcode::launch_id, .type = Scalar::i64, .index = d})
                           : number(0));
    }
    return fields;
  }

  /// `fields` are a header and then the values.
  void store_record(Value record, const Operands& fields) {
    store_word(record, log::operation_word, fields[0]);
    store_value(record, log::kernel_word, fields[1]);
    store_word(record, log::local_id_word, fields[2]);
    int word = log::first_id_word;
    for (const Value value : std::span(fields).subspan(3))
      store_value(record, std::exchange(word, word + 2), value);
  }

  void print(const Op& op) {
    const int64_t words = log::first_value_word + 2 * std::ssize(op.args);
    const Value capacity = number(log::print_capacity);
    // A full log's counter is no longer incremented, so that it cannot wrap around.
    const Value start = add({.code = Opcode::slot, .type = Scalar::i64, .args = {capacity}});
    add({.code = Opcode::if_,
         .args = {compute(
             O::lt, {convert(count(log::printed_words, Atomic::load), Scalar::i64), capacity})}});
    add({.code = Opcode::set,
         .args = {start, convert(count(log::printed_words, Atomic::add, words), Scalar::i64)}});
    add({.code = Opcode::end});

    const Value offset = add({.code = Opcode::get, .type = Scalar::i64, .args = {start}});
    const Value record = compute(O::add, {offset, number(log::first_print)});
    add({.code = Opcode::if_,
         .args = {compute(O::le, {offset, number(log::print_capacity - words)})}});
    Operands fields = header();
    fields.append(op.args);
    store_record(record, fields);
    add({.code = Opcode::else_});
    count(log::lost_prints, Atomic::add, 1);
    add({.code = Opcode::if_, .args = {compute(O::lt, {offset, capacity})}});
    store_word(record, log::operation_word, number(0));
    add({.code = Opcode::end});
    add({.code = Opcode::end});
  }

  void fault(const Operands& fields) {
    const Value most = number(INT32_MAX, Scalar::u32);
    add({.code = Opcode::if_,
         .args = {compute(O::lt, {count(log::fault_count, Atomic::load), most})}});
    add({.code = Opcode::if_,
         .args = {
             compute(O::eq, {count(log::fault_count, Atomic::add, 1), number(0, Scalar::u32)})}});
    store_record(number(log::first_fault), fields);
    add({.code = Opcode::end});
    add({.code = Opcode::end});
  }

  /// An access's index among the scalars of its whole array, and the number of those scalars. This
  /// catches what a view's own bounds cannot, as when an overhanging tile is passed to a function.
  std::array<Value, 2> within_array(const Op& access) {
    const Op array = out_[access.args[0]];
    const int size = size_of(access.type);
    if (array.code == Opcode::allocate)
      return {access.args[1], number(static_cast<int64_t>(array.bits) / size)};

    const auto parameter = [&](uint32_t index) {
      return add({.code = Opcode::parameter, .type = Scalar::i64, .index = index});
    };
    Value lowest = number(0);
    Value reach = number(1);
    uint32_t p = array.index;
    do {
      p += 2;
      const Value last =
          compute(O::mul, {compute(O::sub, {parameter(p - 1), number(1)}), parameter(p)});
      lowest = compute(O::add, {lowest, compute(O::min, {last, number(0)})});
      reach = compute(O::add, {reach, compute(O::abs, {last})});
    } while (out_.parameters[p].role != Role::last_stride);
    const Value scalars = number(out_.parameters[p].element_size / size);
    return {compute(O::sub, {access.args[1], compute(O::mul, {lowest, scalars})}),
            compute(O::mul, {reach, scalars})};
  }

  /// An out-of-range load returns zero, and an out-of-range store or atomic does nothing.
  Value checked_access(Op access) {
    Operands pairs = out_[access.guard].args;
    const size_t own = 2 * size_t{out_[access.guard].index};
    if (access.is_access()) pairs.append(within_array(access));
    const auto holds = [&](size_t i) {
      return compute(O::bit_and, {compute(O::ge, {pairs[i], number(0)}),
                                  compute(O::lt, {pairs[i], pairs[i + 1]})});
    };
    Value in_range = holds(0);
    for (size_t i = 2; i < pairs.size(); i += 2)
      in_range = compute(O::bit_and, {in_range, holds(i)});

    const Scalar type = access.type;
    const bool has_result = access.code == Opcode::load || access.code == Opcode::atomic;
    const Value result = has_result
                             ? add({.code = Opcode::slot, .type = type, .args = {number(0, type)}})
                             : no_value;
    add({.code = Opcode::if_, .args = {in_range}});
    const Value done = add(std::move(access));
    if (has_result) add({.code = Opcode::set, .args = {result, done}});
    add({.code = Opcode::else_});

    Operands values{number(0), number(0), number(0)};
    for (size_t i = pairs.size(); i > 0;) {
      i -= 2;
      const Value passes = holds(i);
      const std::array failure{number(static_cast<int64_t>(i / 2)), pairs[i], pairs[i + 1]};
      for (size_t k = 0; k < failure.size(); ++k)
        values[k] = compute(O::select, {passes, values[k], failure[k]});
    }
    values.append(std::span(pairs).first(std::min(own, log::fault_values - values.size())));
    while (values.size() < log::fault_values) values.push_back(number(0));
    Operands arguments{log_};
    arguments.append(header());
    arguments.append(values);
    add({.code = Opcode::call, .args = std::move(arguments)});
    add({.code = Opcode::end});
    return has_result ? add({.code = Opcode::get, .type = type, .args = {result}}) : no_value;
  }

  Module& module_;
  const Function& source_;
  Function out_;
  PerValue<Value> map_;
  Text log_name_;
  Value at_ = no_value;
  Value log_ = no_value;
  Value tag_ = no_value;
  uint32_t implicit_assertions_ = 0;
};

}  // namespace

bool has_users_reports(const Module& module) {
  return module.checked || std::ranges::any_of(module.kernel().ops, [](const Op& op) {
           return op.code == Opcode::print || (op.code == Opcode::assertion && !op.implicit);
         });
}

bool uses_log(const Module& module) {
  return module.checked || std::ranges::any_of(module.kernel().ops, [](const Op& op) {
           return op.code == Opcode::print || op.code == Opcode::assertion;
         });
}

void lower_reports(Module& module) {
  if (!uses_log(module)) return;
  ReportLowering lowering(module);
  if (!module.checked) {
    module.kernel() = lowering.kernel();
    return;
  }
  // All of a checked kernel's own functions have been inlined, so none is lost here.
  module.functions = {lowering.fault_function(), lowering.kernel()};
}

}  // namespace knap::passes
