#include "passes/widen_accesses.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace knap::passes {
namespace {

/// Accesses in order of address, which become one at the position of `leader`.
struct Bundle {
  std::vector<Value> members;
  Value leader;
};

/// Gathers the accesses of each stretch of straight code into bundles. A load moves up to the first
/// of its bundle and a store down to the last, so a bundle ends at whatever it may not cross.
class BundleFinder {
 public:
  BundleFinder(const Function& kernel, const Variant& variant, bool also_shared)
      : kernel_(kernel), variant_(variant), also_shared_(also_shared), facts_(find_facts(kernel)) {
    for (Value v = 0; v < kernel.size(); ++v) {
      const Op& op = kernel[v];
      if (op.code == Code::load || op.code == Code::store) {
        note(v, op);
      } else if (op.touches_memory() || op.code >= Code::if_) {
        flush_all();
      }
    }
    flush_all();
  }

  std::vector<Bundle> bundles;

 private:
  using Family = std::tuple<Value, Value, Scalar>;  // array, base of the index, type
  using ByOffset = std::map<int64_t, Value>;
  /// The open accesses of one alias class: any loads, or the stores of one family.
  struct Pending {
    Code code = Code::load;
    std::map<Family, ByOffset> families;
  };

  void note(Value v, const Op& op) {
    const Offset index = split_offset(kernel_, op.args[1]);
    const Family family{op.args[0], index.base, op.type};
    Pending& pending = pending_[alias_class(kernel_, op.args[0], variant_.disjoint)];
    const auto known = pending.families.find(family);
    const bool may_overlap =
        known == pending.families.end() || known->second.contains(index.constant);
    if (pending.code != op.code || (op.code == Code::store && may_overlap)) flush(pending);
    pending.code = op.code;
    pending.families[family].try_emplace(index.constant, v);
  }

  void flush_all() {
    for (auto& [alias, pending] : pending_) flush(pending);
    pending_.clear();
  }

  void flush(Pending& pending) {
    for (auto& [family, accesses] : pending.families) {
      const auto [array, base, type] = family;
      const ir::Space space = kernel_[array].space;
      if (space == ir::Space::local ||
          !(space == ir::Space::global ? variant_.aligned : also_shared_))
        continue;
      const int zero_bits = base == no_value ? 4 : std::min(facts_[base].zero_bits, 4);
      const int size = ir::size_of(type);
      for (int count = std::min(wide_bytes / size, 1 << zero_bits); count > 1 && count * size >= 4;
           count /= 2) {
        take_runs(accesses, count);
      }
    }
    pending.families.clear();
  }

  void take_runs(ByOffset& accesses, int count) {
    for (auto first = accesses.begin(); first != accesses.end();) {
      Bundle bundle{};
      auto next = first;
      for (; next != accesses.end() && std::ssize(bundle.members) < count &&
             next->first == first->first + std::ssize(bundle.members);
           ++next) {
        bundle.members.push_back(next->second);
      }
      if (first->first % count != 0 || std::ssize(bundle.members) < count) {
        ++first;
        continue;
      }
      const bool is_load = kernel_[bundle.members[0]].code == Code::load;
      bundle.leader = is_load ? std::ranges::min(bundle.members) : std::ranges::max(bundle.members);
      bundles.push_back(std::move(bundle));
      first = accesses.erase(first, next);
    }
  }

  const Function& kernel_;
  const Variant& variant_;
  bool also_shared_;
  FactTable facts_;
  std::map<Value, Pending> pending_;
};

/// Scalars under 32 bits travel packed into words.
void emit(Rewriter& out, const Bundle& bundle) {
  using enum Operation;
  Op wide = out.mapped(bundle.leader);
  const Scalar type = wide.type;
  const int per_word = std::max(1, 4 / ir::size_of(type));
  const int count = static_cast<int>(bundle.members.size());

  const Offset first = split_offset(out.source, out.source[bundle.members[0]].args[1]);
  const Scalar index_type = out.type_of(wide.args[1]);
  const Value base = first.base == no_value ? out.integer(index_type, 0) : out.map[first.base];
  const Value base_word =
      out.with_constant(shr, base, std::countr_zero(static_cast<unsigned>(per_word)));
  wide.args = {wide.args[0], out.with_constant(add, base_word, first.constant / per_word, true)};
  wide.name = 0;
  if (per_word > 1) wide.type = Scalar::u32;
  const auto shift = [&](int k) { return k % per_word * ir::bits_of(type); };

  if (wide.code == Code::load) {
    wide.index = static_cast<uint32_t>(count / per_word);
    const Value loaded = out.add(wide);
    for (int k = 0; k < count; ++k) {
      Value word = loaded;
      if (wide.index > 1) {
        word = out.add({.code = Code::result,
                        .type = wide.type,
                        .index = static_cast<uint32_t>(k / per_word),
                        .args = {loaded}});
      }
      out.map[bundle.members[k]] =
          per_word == 1 ? word : out.convert(out.with_constant(shr, word, shift(k)), type);
    }
    return;
  }
  for (int k = 0; k < count; ++k) {
    Value value = out.map[out.source[bundle.members[k]].args[2]];
    if (per_word > 1) {
      value = out.convert(out.convert(value, ir::unsigned_of_size(ir::size_of(type))), Scalar::u32);
      value = out.with_constant(shl, value, shift(k));
    }
    if (k % per_word == 0) {
      wide.args.push_back(value);
    } else {
      wide.args.back() = out.binary(bit_or, wide.args.back(), value);
    }
  }
  out.add(std::move(wide));
}

}  // namespace

Function widen_accesses(const Function& kernel, const Variant& variant, bool also_shared) {
  const BundleFinder finder(kernel, variant, also_shared);
  ir::PerValue<const Bundle*> bundle_of(kernel);
  for (const Bundle& bundle : finder.bundles) {
    for (const Value member : bundle.members) bundle_of[member] = &bundle;
  }
  Rewriter out(kernel);
  for (Value v = 0; v < kernel.size(); ++v) {
    if (bundle_of[v] == nullptr) {
      out.copy(v);
    } else if (bundle_of[v]->leader == v) {
      emit(out, *bundle_of[v]);
    }
  }
  return out.finish();
}

}  // namespace knap::passes
