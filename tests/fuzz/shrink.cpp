#include "fuzz/case.hpp"

namespace knap::fuzz {
namespace {

class Shrinker {
 public:
  Shrinker(Case& c, const std::function<bool(const Case&)>& fails) : case_(c), fails_(fails) {}

  /// Whether anything was cut.
  bool pass() {
    changed_ = false;
    cut_statements(case_.kernel);
    cut_statements(case_.function);
    for (bool* option : {&case_.large, &case_.checked, &case_.keeps_digest}) {
      if (*option) attempt(*option, false);
    }
    for (int64_t& count : case_.count.sizes) {
      if (count > 1) attempt(count, count / 2);
    }
    cut_expressions(case_.kernel);
    cut_expressions(case_.function);
    return changed_;
  }

 private:
  template <class T>
  bool attempt(T& part, T simpler) {
    std::swap(part, simpler);
    if (fails_(case_)) return changed_ = true;
    std::swap(part, simpler);
    return false;
  }

  void cut_statements(std::vector<Statement>& block) {
    for (auto i = std::ssize(block) - 1; i >= 0; --i) {
      const auto replaced_by = [&](const std::vector<Statement>& others) {
        std::vector<Statement> simpler = block;
        simpler.insert(simpler.erase(simpler.begin() + i), others.begin(), others.end());
        return attempt(block, std::move(simpler));
      };
      if (replaced_by({}) || (!block[i].body.empty() && replaced_by(block[i].body))) continue;
      cut_statements(block[i].body);
      cut_statements(block[i].otherwise);
    }
  }

  void cut(Expression& e) {
    if (e.kind == Expression::Kind::constant || attempt(e, Expression{.type = e.type, .pick = 8}))
      return;
    for (size_t i = 0; i < e.operands.size(); ++i) {
      if (attempt(e, e.operands[i])) return cut(e);
    }
    for (Expression& operand : e.operands) cut(operand);
  }

  void cut_expressions(std::vector<Statement>& block) {
    for (Statement& s : block) {
      for (Expression& operand : s.operands) cut(operand);
      cut_expressions(s.body);
      cut_expressions(s.otherwise);
    }
  }

  Case& case_;
  const std::function<bool(const Case&)>& fails_;
  bool changed_ = false;
};

}  // namespace

Case shrink(Case c, const std::function<bool(const Case&)>& fails) {
  Shrinker shrinker(c, fails);
  while (shrinker.pass()) continue;
  return c;
}

}  // namespace knap::fuzz
