#include "runtime/diagnostics/faults.hpp"

#include "ir/log_layout.hpp"

namespace knap::runtime {
namespace {

std::string position_text(std::span<const int64_t> position) {
  return position.size() == 1 ? fmt::to_string(position[0])
                              : fmt::format("({})", fmt::join(position, ", "));
}

std::vector<int64_t> every_other(std::span<const int64_t> values, size_t first) {
  std::vector<int64_t> chosen;
  for (size_t i = first; i < values.size(); i += 2) chosen.push_back(values[i]);
  return chosen;
}

}  // namespace

std::string describe(const ir::Module& module, const ItemId& item) {
  const ir::LaunchForm& form = module.form;
  const std::string in_launch = position_text(std::span(item.launch_id).first(form.rank));
  if (!form.grouped) return "item " + in_launch;
  const Extents& size = form.group_size;
  const std::array local{item.local_id / (size[1] * size[2]), item.local_id / size[2] % size[1],
                         item.local_id % size[2]};
  return fmt::format("item {} of group {}", position_text(std::span(local).first(form.rank)),
                     in_launch);
}

std::string_view verb_of(const ir::Op& access) {
  if (access.code == ir::Opcode::probe || access.code == ir::Opcode::tile) return "uses";
  if (access.code != ir::Opcode::atomic)
    return access.code == ir::Opcode::load ? "reads" : "writes";
  if (access.atomic == ir::Atomic::load) return "atomically reads";
  return access.atomic == ir::Atomic::store ? "atomically writes" : "atomically updates";
}

std::string describe_element(const ir::Module& module, const ir::Op& access,
                             std::span<const int64_t> pairs) {
  const std::string index = position_text(every_other(pairs, 0));
  if (access.code == ir::Opcode::probe)
    return access.self_ordered ? fmt::format("a box at index {} of its array", index)
                               : fmt::format("element {} of a vector or array variable", index);
  const ir::Op& array = module.kernel()[access.args[0]];
  if (array.name == 0) {
    return fmt::format("element {} of the {} array made at {}", index,
                       array.space == ir::Space::shared ? "Shared" : "Local",
                       ir::to_string(array.location));
  }
  return module.texts[array.name] + (pairs.size() == 2 ? fmt::format("[{}]", index) : index);
}

std::string describe_out_of_range(const ir::Module& module, const ir::Op& access,
                                  std::span<const int64_t> values) {
  using namespace ir::log;
  const ir::Op& bounds = module.kernel()[access.guard];
  if (values.size() < first_own_value + 2 * size_t{bounds.index}) {
    return fmt::format("{} an element whose index {} is out of range for an extent of {}",
                       verb_of(access), values[failed_index], values[failed_extent]);
  }
  const std::span own = values.subspan(first_own_value, 2 * size_t{bounds.index});
  std::string why = fmt::format("for {} of {}", bounds.index == 1 ? "a size" : "extents",
                                fmt::join(every_other(own, 1), " x "));
  if (values[failed_pair] >= std::ssize(bounds.args) / 2) {
    why = "of the array that the view was cut from";
  } else if (values[failed_pair] >= bounds.index) {
    why = fmt::format("since it is {} in an extent of {} in the whole that it is part of",
                      values[failed_index], values[failed_extent]);
  }
  return fmt::format("{} {}, which is out of range {}", verb_of(access),
                     describe_element(module, access, own), why);
}

Error fault_at(const ir::Module& module, const ir::Op& op, const ItemId& item,
               std::string_view what) {
  return Error(fmt::format("{}: in kernel {:?}: {} {}", ir::to_string(op.location), module.name(),
                           describe(module, item), what));
}

}  // namespace knap::runtime
