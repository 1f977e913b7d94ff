#include "passes/group/stage_copies.hpp"

#include <map>

#include "analysis/aliasing.hpp"
#include "analysis/forwarding.hpp"
#include "analysis/integer_range.hpp"

namespace knap::passes {

using namespace analysis;

using namespace ir;
using ir::Function;  // not the public one

namespace {

/// The positions of a copy's two implicit loops.
struct GroupCopy {
  Value fill;
  Value drain;
};

/// Finds the copies that may read an element after another item has written it.
class CopyHazards {
 public:
  explicit CopyHazards(const Function& kernel) : kernel_(kernel), numbers_(kernel) {
    const PerValue<Value> forwarded = find_forwarded_values(kernel);
    std::map<std::vector<uint64_t>, Value> known;
    for (Value v = 0; v < kernel.size(); ++v) {
      const Op& op = kernel[v];
      ranges_.push_back(forwarded[v] == v ? range_of(op, kernel, ranges_) : ranges_[forwarded[v]]);
      numbers_[v] = forwarded[v] == v ? v : numbers_[forwarded[v]];
      if (!op.is_pure() || !is_integer(op.type)) continue;
      std::vector<uint64_t> key{static_cast<uint64_t>(op.code), static_cast<uint64_t>(op.type),
                                static_cast<uint64_t>(op.operation), op.index, op.bits};
      for (const Value arg : op.args) key.push_back(numbers_[arg]);
      numbers_[v] = known.try_emplace(std::move(key), v).first->second;
    }
  }

  /// The hazard among the operations in [begin, end), whose staged stores go to `destination`.
  Overlap of(Value begin, Value end, Value destination) const {
    std::map<std::pair<Value, Scalar>, Value> last_stores;
    IntegerRange written{INT64_MAX, INT64_MIN};
    bool has_barrier = false;  // a copy with a barrier may write an element twice
    for (Value v = begin; v < end; ++v) {
      has_barrier = has_barrier || kernel_[v].code == Opcode::barrier;
      if (!kernel_[v].staged) continue;
      last_stores[element_of(v)] = v;
      written = {std::min(written.lowest, bytes_of(v).lowest),
                 std::max(written.highest, bytes_of(v).highest)};
    }
    Overlap worst = Overlap::never;
    for (Value v = begin; v < end; ++v) {
      const Op& op = kernel_[v];
      if (op.staged) continue;
      if (op.is_access() && op.args[0] == destination) {
        // Reading is safe if this item later writes the same element: no other item writes it.
        const auto store = last_stores.find(element_of(v));
        if (!has_barrier && store != last_stores.end() && store->second > v) continue;
        if (bytes_of(v).highest < written.lowest || bytes_of(v).lowest > written.highest) continue;
      }
      for (const Value arg : op.args) {
        if (kernel_[arg].is_array()) worst = std::max(worst, overlap_of(kernel_, arg, destination));
      }
    }
    return worst;
  }

 private:
  std::pair<Value, Scalar> element_of(Value access) const {
    return {numbers_[kernel_[access].args[1]], kernel_[access].type};
  }

  IntegerRange bytes_of(Value access) const {
    const IntegerRange index = ranges_[kernel_[access].args[1]];
    const int size = size_of(kernel_[access].type);
    return {index.lowest * size, (index.highest + 1) * size - 1};
  }

  const Function& kernel_;
  RangeTable ranges_;
  /// Value numbering: integers with the same number are equal.
  PerValue<Value> numbers_;
};

class CopyStager {
 public:
  explicit CopyStager(Module& module)
      : module_(module),
        source_(module.kernel()),
        regions_(source_),
        out_(source_.header()),
        map_(source_, no_value) {}

  Function run() {
    const std::map<Value, Plan> plans = plan();
    for (Value v = 0; v < source_.size(); ++v) {
      const auto found = plans.find(v);
      if (found == plans.end()) {
        copy(v);
      } else {
        rewrite(found->second);
        v = regions_.end(found->second.copy.drain);
      }
    }
    return std::move(out_);
  }

 private:
  struct Plan {
    GroupCopy copy;
    Overlap overlap;
    Value staging;
  };

  /// Plans each copy, and declares the staging buffers at the top of the kernel, where all can see
  /// them.
  std::map<Value, Plan> plan() {
    const CopyHazards hazards(source_);
    std::map<Value, Plan> plans;
    Value fill = no_value;
    for (Value v = 0; v < source_.size(); ++v) {
      if (!source_[v].implicit || !source_[v].is_loop()) continue;
      if (fill == no_value) {
        fill = v;
        continue;
      }
      // The destination is the array of the loop's last store.
      const Value destination = source_[regions_.end(v) - 1].args[0];
      const Overlap overlap = source_[destination].space == Space::local
                                  ? Overlap::never
                                  : hazards.of(regions_.end(fill), v, destination);
      plans[fill] = {
          {fill, v},
          overlap,
          overlap == Overlap::never ? no_value : staging_buffer_of(destination, overlap)};
      fill = no_value;
    }
    return plans;
  }

  Value staging_buffer_of(Value destination, Overlap overlap) {
    Op array = source_[destination];
    if (array.code == Opcode::allocate) {
      array.managed = true;
      return out_.append(std::move(array));
    }
    const uint32_t first = array.index;
    const auto [entry, is_new] =
        staging_buffers_.try_emplace(first, no_value, module_.staging_buffers.size());
    auto& [staging, number] = entry->second;
    if (is_new) {
      array.index = static_cast<uint32_t>(out_.parameters.size());
      staging = out_.append(std::move(array));
      uint32_t last = first;
      add_parameter(first).is_staging = true;
      while (add_parameter(++last).role != Role::last_stride) continue;
      module_.staging_buffers.push_back({source_.parameters[first].word,
                                         static_cast<int>(last - first) / 2,
                                         source_.parameters[last].element_size, false});
    }
    module_.staging_buffers[number].is_always_needed |= overlap == Overlap::possible;
    return staging;
  }

  Parameter& add_parameter(uint32_t like) {
    Parameter parameter = source_.parameters[like];
    parameter.word = first_user_word + static_cast<int>(out_.parameters.size());
    parameter.name = module_.add_text(module_.texts[parameter.name] + "_shadow");
    return out_.parameters.emplace_back(parameter);
  }

  /// Copies an operation. If `array` is given, the access is redirected to that array.
  void copy(Value v, Value array = no_value) {
    Op op = source_[v];
    for_each_input(op, [&](Value& input) { input = map_[input]; });
    if (array != no_value) op.args[0] = array;
    map_[v] = out_.append(std::move(op));
  }

  /// Copies a loop, and redirects its accesses with the opcode `redirected` to the staging buffer.
  void copy_loop(Value loop, Opcode redirected, Value staging) {
    for (Value v = loop; v <= regions_.end(loop); ++v)
      copy(v, source_[v].code == redirected ? staging : no_value);
  }

  void begin_if_staged(const Plan& plan) {
    const Op condition = plan.overlap == Overlap::possible
                             ? Op{.code = Opcode::constant, .type = Scalar::boolean, .bits = 1}
                             : Op{.code = Opcode::views_overlap, .type = Scalar::boolean};
    out_.append({.code = Opcode::if_, .args = {out_.append(condition)}});
  }

  void barrier(const Plan& plan) {
    out_.append({.code = Opcode::barrier,
                 .scope = Scope::workgroup,
                 .location = source_[plan.copy.fill].location});
  }

  void rewrite(const Plan& plan) {
    const auto [fill, drain] = plan.copy;
    const bool is_staged = plan.overlap != Overlap::never;
    const Op& filled = source_[source_[fill].args[1]];
    if (is_staged && (filled.code != Opcode::constant || filled.bits != 0)) {
      begin_if_staged(plan);
      copy_loop(fill, Opcode::store, plan.staging);
      barrier(plan);
      out_.append({.code = Opcode::end});
    }
    for (Value v = regions_.end(fill) + 1; v < drain; ++v) {
      if (!is_staged || !source_[v].staged) {
        copy(v);
        continue;
      }
      begin_if_staged(plan);
      copy(v, plan.staging);
      out_.append({.code = Opcode::else_});
      copy(v);
      out_.append({.code = Opcode::end});
    }
    if (!is_staged) return;
    begin_if_staged(plan);
    barrier(plan);
    copy_loop(drain, Opcode::load, plan.staging);
    out_.append({.code = Opcode::end});
  }

  Module& module_;
  const Function& source_;
  Regions regions_;
  Function out_;
  PerValue<Value> map_;
  /// Maps an argument's parameter to its staging buffer array and to an index into
  /// `Module::staging_buffers`.
  std::map<uint32_t, std::pair<Value, size_t>> staging_buffers_;
};

}  // namespace

void stage_copies(Module& module) {
  const auto brackets_a_copy = [](const Op& op) { return op.implicit && op.is_loop(); };
  if (std::ranges::any_of(module.kernel().ops, brackets_a_copy))
    module.kernel() = CopyStager(module).run();
}

}  // namespace knap::passes
