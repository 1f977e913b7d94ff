#include "library/tape/coordinates.hpp"

namespace knap::library::tape {
namespace {

/// Small enough that no product of two overflows.
bool is_small(const Polynomial& p) {
  return p.size() <= 32 && std::ranges::all_of(p, [](const auto& term) {
           return term.first.size() <= 6 && term.second > -(1 << 28) && term.second < 1 << 28;
         });
}

void add_term(Polynomial& to, const Values& factors, int64_t coefficient) {
  const int64_t total = to[factors] += coefficient;
  if (total == 0) to.erase(factors);
}

Polynomial plus(Polynomial a, const Polynomial& b, int64_t times) {
  for (const auto& [factors, coefficient] : b) add_term(a, factors, coefficient * times);
  return a;
}

Polynomial product(const Polynomial& a, const Polynomial& b) {
  Polynomial all;
  for (const auto& [left, x] : a) {
    for (const auto& [right, y] : b) {
      Values factors;
      std::ranges::merge(left, right, std::back_inserter(factors));
      add_term(all, factors, x * y);
    }
  }
  return all;
}

int64_t take_constant(Polynomial& p) {
  const auto term = p.extract(Values{});
  return term ? term.mapped() : 0;
}

bool is_index_type(Scalar type) { return ir::is_integer(type) && ir::size_of(type) >= 4; }

}  // namespace

Coordinates::Coordinates(const FlatKernel& kernel)
    : kernel_(kernel),
      numbers_(kernel.function),
      is_invariant_(kernel.function),
      polynomials_(kernel.function) {
  const ir::Function& f = kernel.function;
  std::map<std::vector<uint64_t>, Value> known;
  for (Value v = 0; v < f.size(); ++v) {
    const Op& op = f[v];
    numbers_[v] = v;
    if (op.category() == ir::Category::value || op.category() == ir::Category::position) {
      std::vector<uint64_t> key{static_cast<uint64_t>(op.code), static_cast<uint64_t>(op.type),
                                static_cast<uint64_t>(op.operation), op.index, op.bits};
      for (const Value arg : op.args) key.push_back(numbers_[arg]);
      numbers_[v] = known.try_emplace(std::move(key), v).first->second;
      is_invariant_[v] =
          op.code == Opcode::launch_count ||
          (op.category() == ir::Category::value &&
           std::ranges::all_of(op.args, [&](Value arg) { return is_invariant_[arg]; }));
    }
    if (!ir::is_integer(op.type) || op.is_array()) continue;
    const std::optional<Polynomial> terms = is_index_type(op.type) ? expanded(op) : std::nullopt;
    polynomials_[v] = terms && is_small(*terms) ? *terms : Polynomial{{{numbers_[v]}, 1}};
  }
}

bool Coordinates::is_invariant(const Polynomial& p) const {
  return std::ranges::all_of(p, [&](const auto& term) {
    return std::ranges::all_of(term.first, [&](Value v) { return is_invariant_[v]; });
  });
}

std::optional<Polynomial> Coordinates::expanded(const Op& op) const {
  using enum ScalarOp;
  const auto operand = [&](size_t i) -> const Polynomial& { return polynomials_[op.args[i]]; };
  if (op.code == Opcode::constant)
    return op.bits == 0 ? Polynomial{} : Polynomial{{{}, static_cast<int64_t>(op.bits)}};
  if (op.is(convert) && is_index_type(kernel_.function[op.args[0]].type)) return operand(0);
  if (op.is(add) || op.is(sub)) return plus(operand(0), operand(1), op.is(add) ? 1 : -1);
  if (op.is(mul)) return product(operand(0), operand(1));
  return std::nullopt;
}

std::optional<ElementAccess> Coordinates::of(const Op& access, uint32_t array,
                                             const Layout& layout) const {
  const int64_t size = ir::size_of(access.type), scalars = layout.size / size;
  Polynomial index = polynomials_[access.args[1]];
  ElementAccess found{.position = {}, .offset = take_constant(index) * size};
  for (uint32_t stride = array + 2;; stride += 2) {
    Polynomial& coordinate = found.position.emplace_back();
    for (const auto& [factors, coefficient] : Polynomial(index)) {
      Values others = factors;
      if (std::erase(others, kernel_.parameters[stride]) != 1 || coefficient % scalars != 0)
        continue;
      coordinate[others] = coefficient / scalars;
      index.erase(factors);
    }
    if (kernel_.function.parameters[stride].role == ir::Role::last_stride) break;
  }
  return index.empty() && found.offset >= 0 && found.offset < layout.size ? std::optional(found)
                                                                          : std::nullopt;
}

std::optional<Progression> Coordinates::progression_of(const Polynomial& coordinate) const {
  for (int d = 0; d < std::ssize(kernel_.ids); ++d) {
    const Polynomial& id = polynomials_[kernel_.ids[d]];
    const auto term = coordinate.find(id.begin()->first);
    if (term == coordinate.end() || term->second % id.begin()->second != 0) continue;
    const int64_t scale = term->second / id.begin()->second;
    Polynomial rest = plus(coordinate, id, -scale);
    const int64_t constant = take_constant(rest);
    if (is_invariant(rest)) return Progression{d, scale, std::move(rest), constant};
  }
  return std::nullopt;
}

}  // namespace knap::library::tape
