// The interpreter: values and collective operations.
#include "drivers/check/interpreter.hpp"

#include "target/target_info.hpp"

namespace knap::check {

using ir::Opcode;

namespace {

constexpr uint32_t batch_size = 256;

}  // namespace

Interpreter::Interpreter(const PreparedKernel& prepared, const Target& target,
                         std::span<const uint64_t> words,
                         const std::function<Block*(runtime::Address)>& block_at)
    : prepared_(prepared),
      kernel_(prepared.kernel),
      form_(prepared.module.form),
      words_(words),
      is_unfair_(form_.grouped && !features_of(target).groups_progress),
      subgroup_size_(target.subgroup_size),
      group_size_(form_.grouped ? form_.items_per_group()
                                : std::min<uint64_t>(batch_size, words[0] * words[1] * words[2])),
      registers_(size_t{prepared.register_count} * group_size_),
      ordering_(group_size_, subgroup_size_) {
  bind_parameters(block_at);
  make_own_arrays();
}

runtime::ItemId Interpreter::item_id(uint32_t item) const {
  const auto per_group = static_cast<uint32_t>(form_.items_per_group());
  const auto count = [&](int d) { return static_cast<int64_t>(words_[ir::count_word + d]); };
  const int64_t turn = item / per_group;
  const int64_t flat = is_unfair_ ? count(0) * count(1) * count(2) - 1 - turn : turn;
  return {{flat / (count(1) * count(2)), flat / count(2) % count(1), flat % count(2)},
          static_cast<int>(item % per_group)};
}

void Interpreter::fail(Value v, uint16_t lane, std::string_view what) const {
  throw runtime::fault_at(prepared_.module, kernel_[v], item_id(first_item_ + lane), what);
}

void Interpreter::assign(const Op& op) {
  uint64_t* variable = values(op.args[0]);
  const uint64_t* value = values(op.args[1]);
  bool changed = false;
  for (const uint16_t l : active_) changed |= std::exchange(variable[l], value[l]) != value[l];
  for (size_t f = depth_; changed && f > 0 && frames_[f - 1].opener > op.args[0]; --f)
    frames_[f - 1].variable_changed = true;
}

void Interpreter::shuffle(Value v, const Op& op) {
  const uint64_t* value = values(op.args[0]);
  const uint64_t* amount = values(op.args[1]);
  define(v, [&](uint16_t l) {
    const uint64_t lane = l % subgroup_size_;
    uint64_t from = amount[l];
    if (op.shuffle == ir::Shuffle::butterfly) from = lane ^ amount[l];
    if (op.shuffle == ir::Shuffle::up) from = lane >= amount[l] ? lane - amount[l] : lane;
    if (op.shuffle == ir::Shuffle::down)
      from = lane + amount[l] < subgroup_size_ ? lane + amount[l] : lane;
    const uint64_t first = l - lane;
    if (first + from >= group_size_) {
      fail(v, l,
           fmt::format("shuffles from lane {}, which is not there: the last subgroup of a group of "
                       "{} has {} lanes",
                       from, group_size_, group_size_ - first));
    }
    return value[first + from];
  });
}

void Interpreter::vote(Value v, const Op& op) {
  const uint64_t* condition = values(op.args[0]);
  std::vector<uint64_t> ballots(group_size_ / subgroup_size_ + 1);
  for (const uint16_t l : active_)
    ballots[l / subgroup_size_] |= condition[l] << (l % subgroup_size_);
  define(v, [&](uint16_t l) {
    const uint64_t ballot = ballots[l / subgroup_size_];
    return op.code == Opcode::any ? uint64_t{ballot != 0} : ballot;
  });
}

void Interpreter::check_uniform(Value v, const Op& op) {
  const uint64_t* value = values(op.args[0]);
  const auto text = [&](uint16_t l) {
    return ir::with_type(op.type,
                         [&]<class T>(T) { return fmt::format("{}", ir::from_bits<T>(value[l])); });
  };
  define(v, [&](uint16_t l) {
    if (value[l] == value[active_[0]]) return value[l];
    fail(v, l,
         fmt::format("gives assume_uniform {}, but {} gives it {}", text(l),
                     runtime::describe(prepared_.module, item_id(first_item_ + active_[0])),
                     text(active_[0])));
  });
}

void Interpreter::execute(Value v, const Op& op) {
  const auto same_for_all = [&](uint64_t bits) { define(v, [bits](uint16_t) { return bits; }); };
  switch (op.code) {
    case Opcode::constant: return same_for_all(op.bits);
    case Opcode::parameter:
      return same_for_all(ir::with_type(op.type, [&]<class T>(T) {
        return ir::to_bits(ir::from_bits<T>(words_[kernel_.parameters[op.index].word]));
      }));
    case Opcode::compute:
      return prepared_.compute[v](active_, values(v), values(op.args[0]),
                                  values(op.args[op.args.size() / 2]), values(op.args.back()));
    case Opcode::lookup:
      return define(v, [&, index = values(op.args[0])](uint16_t l) {
        return prepared_.module.table_entry(op, std::min(index[l], op.bits - 1));
      });
    case Opcode::bounds:
      same_for_all(1);
      for (size_t i = 0; i < op.args.size(); i += 2) {
        const auto* index = reinterpret_cast<const int64_t*>(values(op.args[i]));
        const auto* extent = reinterpret_cast<const int64_t*>(values(op.args[i + 1]));
        define(v, [&, so_far = values(v)](uint16_t l) {
          return so_far[l] != 0 && index[l] >= 0 && index[l] < extent[l];
        });
      }
      return;
    case Opcode::launch_id:
      if (form_.grouped) return same_for_all(item_id(first_item_).launch_id[op.index]);
      if (form_.rank == 1) return define(v, [&](uint16_t l) { return first_item_ + l; });
      return define(v, [&](uint16_t l) { return item_id(first_item_ + l).launch_id[op.index]; });
    case Opcode::launch_count: return same_for_all(words_[ir::count_word + op.index]);
    case Opcode::flat_local_id: return define(v, [](uint16_t l) { return l; });
    case Opcode::subgroup_id: return define(v, [&](uint16_t l) { return l / subgroup_size_; });
    case Opcode::lane: return define(v, [&](uint16_t l) { return l % subgroup_size_; });
    case Opcode::assume_uniform: return check_uniform(v, op);
    case Opcode::slot:
    case Opcode::get: return define(v, [from = values(op.args[0])](uint16_t l) { return from[l]; });
    case Opcode::set: return assign(op);
    case Opcode::barrier:
      return op.scope == Scope::subgroup ? ordering_.subgroup_barrier(active_)
                                         : ordering_.barrier();
    case Opcode::shuffle: return shuffle(v, op);
    case Opcode::ballot:
    case Opcode::any: return vote(v, op);
    case Opcode::allocate:
    case Opcode::probe:
    case Opcode::load:
    case Opcode::streaming_store:
    case Opcode::store:
    case Opcode::atomic: return access(v, op);
    case Opcode::tile: return tile_operation(v, op);
    case Opcode::result: return define(v, [&](uint16_t l) { return tile_result(op.index, l); });
    case Opcode::intrinsic:
    case Opcode::address:
    case Opcode::opaque_zero:
    case Opcode::views_overlap:
    case Opcode::views_aligned:
    case Opcode::view_is_regular:
    case Opcode::grid_id:
    case Opcode::call:
    case Opcode::raw:
    case Opcode::print:
    case Opcode::assertion:
    case Opcode::if_:
    case Opcode::else_:
    case Opcode::loop:
    case Opcode::for_:
    case Opcode::each_subgroup:
    case Opcode::end:
    case Opcode::break_:
    case Opcode::continue_:
    case Opcode::return_: ir::internal_error("the check device cannot run operation {}", v);
  }
}

}  // namespace knap::check
