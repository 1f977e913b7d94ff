// The interpreter: arrays, and the checks on each access.
#include "drivers/check/interpreter.hpp"
#include "ir/evaluate.hpp"
#include "passes/prepare/check_limits.hpp"

namespace knap::check {

using ir::Atomic;
using ir::Opcode;

namespace {

uint64_t read_scalar(ir::Scalar type, const std::byte* place) {
  return ir::with_type(type, [&]<class T>(T value) {
    std::memcpy(&value, place, sizeof(T));
    return ir::to_bits(value);
  });
}

void write_scalar(ir::Scalar type, std::byte* place, uint64_t bits) {
  ir::with_type(type, [&]<class T>(T) {
    const T value = ir::from_bits<T>(bits);
    std::memcpy(place, &value, sizeof(T));
  });
}

}  // namespace

void Interpreter::bind_parameters(const std::function<Block*(runtime::Address)>& block_at) {
  std::vector<Value> views;
  std::vector<Array*> foreign;
  for (Value v = 0; v < kernel_.size(); ++v) {
    if (kernel_[v].code != Opcode::parameter || !kernel_[v].is_array()) continue;
    const ir::Parameter* p = &kernel_.parameters[kernel_[v].index];
    Array& array = arrays_[v];
    array.block = block_at(words_[p->word]);
    array.origin = static_cast<int64_t>(words_[p->word]) -
                   (array.block == nullptr ? 0 : std::bit_cast<int64_t>(array.block->data()));
    if (p->word == ir::log_word) {
      array.end = array.block == nullptr ? 0 : array.block->bytes();
      continue;
    }
    bool is_empty = false;
    do {
      p += 2;
      is_empty = is_empty || words_[p->word - 1] == 0;
      const int64_t last =
          static_cast<int64_t>((words_[p->word - 1] - 1) * words_[p->word]) * p->element_size;
      (last < 0 ? array.begin : array.end) += last;
    } while (p->role != ir::Role::last_stride);
    array.end += p->element_size;
    if (is_empty) {
      array = {};
      continue;
    }
    views.push_back(v);
    if (array.block == nullptr) foreign.push_back(&array);
  }
  shadow_foreign_memory(foreign);

  struct Use {
    int smallest_scalar = 8;
    bool is_written = false;
    History* history = nullptr;
  };
  std::map<Block*, Use> uses;  // views that may overlap share a history
  for (const Value v : views) {
    Use& use = uses[arrays_[v].block];
    use = {std::min(use.smallest_scalar, prepared_.smallest_scalar[v]),
           use.is_written || prepared_.is_written[v]};
  }
  for (auto& [block, use] : uses) {
    if (use.is_written) use.history = &histories_.emplace_back(block->bytes(), use.smallest_scalar);
  }
  for (auto& [v, array] : arrays_) array.history = uses[array.block].history;
}

// On entry, the arrays' origins are absolute addresses. All foreign memory counts as written.
void Interpreter::shadow_foreign_memory(std::span<Array*> foreign) {
  const auto lowest = [](const Array* each) { return (each->origin + each->begin) / 8 * 8; };
  std::ranges::sort(foreign, {}, lowest);
  while (!foreign.empty()) {
    const int64_t begin = lowest(foreign[0]);
    int64_t end = begin + 1;
    size_t count = 0;
    for (; count < foreign.size() && lowest(foreign[count]) < end; ++count)
      end = std::max(end, foreign[count]->origin + foreign[count]->end);
    Block& block = own_blocks_.emplace_back(std::bit_cast<std::byte*>(begin), end - begin);
    block.set_written(0, end - begin);
    for (Array* each : foreign.first(count)) {
      each->block = &block;
      each->origin -= begin;
    }
    foreign = foreign.subspan(count);
  }
}

void Interpreter::make_own_arrays() {
  for (Value v = 0; v < kernel_.size(); ++v) {
    const Op& op = kernel_[v];
    if (op.code != Opcode::allocate) continue;
    const bool is_shared = op.space == ir::Space::shared;
    const int64_t each = passes::padded_bytes(op);
    const int64_t bytes = is_shared ? each : each * group_size_;
    auto* memory = reinterpret_cast<std::byte*>(own_memory_.emplace_back(bytes / 8).data());
    arrays_[v] = {.block = &own_blocks_.emplace_back(memory, bytes),
                  .history = is_shared
                                 ? &histories_.emplace_back(bytes, prepared_.smallest_scalar[v])
                                 : nullptr,
                  .end = static_cast<int64_t>(op.bits),
                  .lane_spacing = is_shared ? 0 : each};
  }
}

void Interpreter::begin_group_memory() {
  for (auto& [v, array] : arrays_) {
    if (kernel_[v].space != ir::Space::shared) continue;
    array.block->forget(0, array.end);
    array.history->first_item = first_item_;
  }
}

uint32_t Interpreter::scope_of(const Op& atomic) const {
  if (atomic.scope == Scope::device) return 0;
  if (!form_.grouped) return 1;
  return atomic.scope == Scope::subgroup ? subgroup_size_ : group_size_;
}

uint64_t Interpreter::update(const Op& op, uint16_t lane, std::byte* place, uint64_t old,
                             uint32_t scope) {
  if (op.atomic != Atomic::store) polled_ += std::bit_cast<uint64_t>(place);
  if (op.atomic == Atomic::load) return old;
  const uint64_t operand = values(op.args[2])[lane];
  if (op.atomic == Atomic::compare_exchange && old != operand) return old;
  ordering_.write(first_item_ + lane, place, scope, op.releases(), op.atomic != Atomic::store);
  if (!ir::is_arithmetic(op.atomic)) return values(op.args.back())[lane];
  return ir::evaluate(ir::operation_of(op.atomic), op.type, op.type, old, operand);
}

void Interpreter::access(Value v, const Op& op) {
  if (op.code == Opcode::allocate) {
    const Array& fresh = arrays_.at(v);
    for (const uint16_t l : op.space == ir::Space::local ? Lanes(active_) : Lanes())
      fresh.block->forget(l * fresh.lane_spacing, fresh.end);
    return;
  }
  const bool is_users = op.guard != ir::no_value;  // only accesses to the log have no guard
  for (const uint16_t l : is_users ? Lanes(active_) : Lanes()) {
    if (values(op.guard)[l] == 0) fail_out_of_range(v, l);
  }
  if (op.code == Opcode::probe) return;

  const Array& array = arrays_.at(op.args[0]);
  const bool is_atomic = op.code == Opcode::atomic;
  const ir::Effects effects = ir::info_of(op.code).effects;
  const bool writes = is_atomic ? ir::info_of(op.atomic).writes : effects == ir::Effects::writes;
  const bool reads = is_atomic ? ir::info_of(op.atomic).reads : effects == ir::Effects::reads;
  const uint32_t scope = scope_of(op);
  const uint32_t site = array.history == nullptr
                            ? 0
                            : races_.number_of({v, ordering_.time(), writes, is_atomic, scope});
  const int size = ir::size_of(op.type);
  const auto* index = reinterpret_cast<const int64_t*>(values(op.args[1]));
  const uint64_t* operand = values(op.args.back());
  uint64_t* result = values(v);

  for (const uint16_t l : active_) {
    if (index[l] < array.begin / size || index[l] >= array.end / size) fail_out_of_range(v, l);
    const int64_t offset = array.origin + index[l] * size + l * array.lane_spacing;
    std::byte* place = array.block->data() + offset;
    if (kernel_[op.args[0]].overaligned || kernel_[op.args[0]].self_ordered)
      check_not_in_flight(v, l, op.args[0], offset, size, writes);
    if (is_atomic && op.acquires()) ordering_.acquire(first_item_ + l, place, scope);
    if (array.history != nullptr) {
      if (const auto earlier = races_.record(*array.history, offset, {first_item_ + l, site}))
        fail_race(v, l, *earlier);
    }
    if (reads && !array.block->is_scalar_written(offset, size) && !op.may_be_unwritten) {
      fail(v, l,
           fmt::format("{} {}, which has never been written", runtime::verb_of(op),
                       element_text(op, l)));
    }
    result[l] = read_scalar(op.type, place);
    if (!is_atomic && !writes) continue;
    const uint64_t stored = is_atomic ? update(op, l, place, result[l], scope) : operand[l];
    if (!writes) continue;
    if (stored != result[l] && is_users) ++memory_changes_;
    write_scalar(op.type, place, stored);
    array.block->set_scalar_written(offset, size);
  }
  if (is_atomic && op.releases()) ordering_.tick();
  if (is_atomic && is_users) last_poll_ = v;
}

std::string Interpreter::element_text(const Op& access, uint16_t lane) {
  if (access.code == Opcode::tile) return "a box or a slab";
  const Op& bounds = kernel_[access.guard];
  std::vector<int64_t> pairs;
  for (size_t i = 0; i < 2 * size_t{bounds.index}; ++i)
    pairs.push_back(static_cast<int64_t>(values(bounds.args[i])[lane]));
  return runtime::describe_element(prepared_.module, access, pairs);
}

void Interpreter::fail_out_of_range(Value v, uint16_t lane) {
  std::vector<int64_t> pairs;
  for (const Value arg : kernel_[kernel_[v].guard].args)
    pairs.push_back(static_cast<int64_t>(values(arg)[lane]));
  std::vector<int64_t> report{std::ssize(pairs) / 2, 0, 0};
  for (int64_t i = std::ssize(pairs) - 2; i >= 0; i -= 2) {
    if (pairs[i] < 0 || pairs[i] >= pairs[i + 1]) report = {i / 2, pairs[i], pairs[i + 1]};
  }
  report.insert(report.end(), pairs.begin(), pairs.end());
  fail(v, lane, runtime::describe_out_of_range(prepared_.module, kernel_[v], report));
}

void Interpreter::fail_race(Value v, uint16_t lane, Access earlier) {
  const Op& op = kernel_[v];
  const Op& other = kernel_[races_.site(earlier.site).operation];
  const bool in_one_group = form_.grouped && earlier.item - first_item_ < group_size_;
  std::string_view cure =
      in_one_group
          ? "put a barrier() between them, or make both atomic"
          : "make both atomic, order them by a release and an acquire, or use two launches";
  if (op.code == Opcode::atomic && other.code == Opcode::atomic)
    cure = "give both atomics a Scope that covers both items";
  const ir::Text other_name = kernel_[other.args[0]].name;
  const std::string through =
      other.args[0] == op.args[0] || op.code == Opcode::tile || other.code == Opcode::tile
          ? ""
          : fmt::format(" through {}", prepared_.module.texts[other_name]);
  fail(v, lane,
       fmt::format("{} {}, in a data race\n{}: {} {} it{}, and nothing orders the two; {}",
                   runtime::verb_of(op), element_text(op, lane), ir::to_string(other.location),
                   runtime::describe(prepared_.module, item_id(earlier.item)),
                   runtime::verb_of(other), through, cure));
}

}  // namespace knap::check
