// The printer: the parts of a long function, and their frame.
#include "emit/printer.hpp"

namespace knap::emitter {

std::string Printer::add_to_frame(const std::string& type, std::string_view dimensions) {
  const std::string member = fmt::format("m{}", frame_members_.size());
  frame_members_.push_back(fmt::format("  {} {}{};\n", type, member, dimensions));
  return fmt::format("{}->{}", frame_, member);
}

void Printer::copy_to_frame(Value v) {
  if (!parts_->is_in_frame[v] || !frame_names_[v].empty()) return;
  const std::string type =
      op(v).is_array() ? pointer_type(function_->parameters[op(v).index]) : type_of(v);
  const std::string value = use(v).text;
  frame_names_[v] = add_to_frame(type, "");
  line(fmt::format("{} = {};", frame_names_[v], value));
}

void Printer::print_body() {
  if (!parts_->any) {
    const bool returns = !function_->ops.empty() && function_->ops.back().code == Opcode::return_;
    const Value end = function_->size() - (returns ? 1 : 0);
    for (Value v = 0; v < end; ++v) v = print_from(v);
    if (!in_kernel()) before_return();
    if (returns) print_from(end);
    return;
  }
  frame_ = names_.take("frame");
  const std::string stem =
      fmt::format("{}_{}", source_.entry, function_ - module_.functions.data());
  line(fmt::format("struct {}_frame {}[1];", stem, frame_));
  // A `result` follows the statement that names it, but perhaps not at once.
  std::unordered_map<Value, std::vector<Value>> results;
  for (Value v = 0; v < function_->size(); ++v) {
    if (op(v).code == Opcode::parameter) copy_to_frame(v);
    if (op(v).code == Opcode::result) results[op(v).args[0]].push_back(v);
  }
  const auto print_statement = [&](Value v) {
    const Value last = print_from(v);
    if (op(v).code != Opcode::result) copy_to_frame(v);
    if (const auto found = results.find(v); found != results.end()) {
      for (const Value result : found->second) copy_to_frame(result);
    }
    return last;
  };

  std::string parts;
  for (Value v = 0; v < function_->size(); ++v) {
    const Value end = parts_->end[v];
    if (end == no_value) {
      v = print_statement(v);
      continue;
    }
    const std::string name = fmt::format("{}_part{}", stem, v);
    line(fmt::format("{}({}{});", name, frame_, in_phase_ ? ", sub" : ""));
    std::swap(body_, parts);
    body_ +=
        fmt::format("\n{}void {}(struct {}_frame* restrict {}{}) {{\n", spelling_.function_prefix,
                    name, stem, frame_, in_phase_ ? ", int sub" : "");
    const int depth = std::exchange(depth_, 1);
    for (; v < end; ++v) v = print_statement(v);
    --v;
    depth_ = depth;
    body_ += "}\n";
    std::swap(body_, parts);
  }
  declare_before(fmt::format("\nstruct {}_frame {{\n{}}};\n{}", stem,
                             fmt::join(std::exchange(frame_members_, {}), ""), parts));
}

}  // namespace knap::emitter
