#include <algorithm>
#include <numeric>

#include "fuzz/programs.hpp"

namespace knap::fuzz {

namespace {

/// The most elements in a view, and the number in the shared array.
constexpr int longest = 96;

enum class Operator : uint8_t {
  none,
  reverse,
  add_one,
  mirror_sum,
  rotate,
  halves,
  scan,
  sort,
  filter,
  force,
  spread,
  count
};

/// One statement, on views number 0 and 1, which are arguments, and 2, which is shared.
struct GroupStep {
  enum class Kind : uint8_t { copy, reduce, assign, add_atomically };

  explicit GroupStep(Dice dice)
      : kind(dice.one_of({Kind::copy, Kind::copy, Kind::copy, Kind::reduce, Kind::assign,
                          Kind::add_atomically})),
        from(dice.below(3)),
        to(dice.below(3)),
        item(dice.below(64)),
        index(dice.below(longest)) {
    for (Operator& each : operators)
      each = static_cast<Operator>(dice.below(static_cast<int>(Operator::count)));
  }

  Kind kind;
  int from;
  int to;
  int item;
  int index;
  std::array<Operator, 2> operators{};
};

Pull<int> traced(Operator op, const Pull<int>& given) {
  const Pull<int> a = block(given, 2 * longest, 0);  // which bounds its size
  const auto place = [&](int step) {
    return workgroup::generate(
        a.size(), [step, size = a.size()](const Index& i) { return (i + step) % size; });
  };
  switch (op) {
    case Operator::reverse: return reverse(given);
    case Operator::add_one: return transform(given, [](auto v) { return v + 1; });
    case Operator::mirror_sum: return transform(given, reverse(given), std::plus<>{});
    case Operator::rotate: return gather(a, place(5));
    case Operator::halves: return workgroup::force(concat(halve(a).second, halve(a).first));
    case Operator::scan: return workgroup::exclusive_scan(a, 3);
    case Operator::sort: return workgroup::sort(a);
    case Operator::filter: return workgroup::force(filter(a, [](auto v) { return v % 3 != 0; }));
    case Operator::force: return workgroup::force(a);
    case Operator::spread:
      return workgroup::force(scatter(a, transform(place(0), [](auto i) { return 2 * i; })));
    default: return given;
  }
}

std::vector<int> modelled(Operator op, std::vector<int> a) {
  const std::vector<int> old = a;
  const auto size = std::ssize(a);
  switch (op) {
    case Operator::reverse: std::ranges::reverse(a); break;
    case Operator::add_one:
      std::ranges::transform(old, a.begin(), [](uint32_t v) { return v + 1; });
      break;
    case Operator::mirror_sum:
      std::transform(old.begin(), old.end(), old.rbegin(), a.begin(), std::plus<uint32_t>{});
      break;
    case Operator::rotate: std::ranges::rotate(a, a.begin() + (size == 0 ? 0 : 5 % size)); break;
    case Operator::halves: std::ranges::rotate(a, a.begin() + size / 2); break;
    case Operator::scan:
      std::exclusive_scan(old.begin(), old.end(), a.begin(), 3U, std::plus<uint32_t>{});
      break;
    case Operator::sort: std::ranges::sort(a); break;
    case Operator::filter: std::erase_if(a, [](int v) { return v % 3 == 0; }); break;
    case Operator::spread:
      for (int i = 0; i < size; ++i) a[i] = i % 2 == 0 ? old[i / 2] : 0;
      break;
    default: break;
  }
  return a;
}

void trace_program(const std::vector<GroupStep>& statements, const View<int>& a, const View<int>& b,
                   const View<int>& out) {
  using enum GroupStep::Kind;
  const Shared<int> tile(longest);
  const std::array<View<int>, 3> views{a, b, tile};
  workgroup::copy(workgroup::generate(longest, [](const Index& i) { return cast<int>(i); }), tile);
  bool follows_own_access = false;
  for (const GroupStep& s : statements) {
    const View<int>& to = views[s.to];
    const Index place = s.index % to.size();
    const Var<bool> is_mine = local_id() == s.item % group_size();
    const bool is_own_access = s.kind == assign || s.kind == add_atomically;
    // knap orders its own calls. Between two accesses of the user's, that is up to the user.
    if (std::exchange(follows_own_access, s.kind != copy) && is_own_access) barrier();
    if (s.kind == add_atomically) atomic_add(to[place], 1);
    if (s.kind == assign) if_(is_mine, [&] { to[place] = views[s.from][0] + 1; });
    if (is_own_access) continue;
    const Pull<int> source = traced(s.operators[1], traced(s.operators[0], views[s.from]));
    if (s.kind == copy) {
      workgroup::copy(source, to);
    } else {
      const Var<int> total = workgroup::reduce(source, 7, std::plus<>{});
      if_(is_mine, [&] { to[place] = total; });
    }
  }
  workgroup::copy(tile, out);
}

/// Where a view lies in one array, which has the arguments' buffer and then the shared array.
struct Stretch {
  int64_t first;
  int64_t size;
  int step;
};

void model_program(const std::vector<GroupStep>& statements, const std::array<Stretch, 3>& views,
                   int items, std::vector<int>& memory) {
  using enum GroupStep::Kind;
  const auto at = [&](int view, int64_t i) -> int& {
    return memory[views[view].first + i * views[view].step];
  };
  const auto plus = [](uint32_t x, uint32_t y) { return static_cast<int>(x + y); };
  for (const GroupStep& s : statements) {
    std::vector<int> source(views[s.from].size);
    for (int i = 0; i < std::ssize(source); ++i) source[i] = at(s.from, i);
    source = modelled(s.operators[1], modelled(s.operators[0], source));
    int& element = at(s.to, s.index % views[s.to].size);
    if (s.kind == add_atomically) element = plus(element, items);
    if (s.kind == assign) element = plus(at(s.from, 0), 1);
    if (s.kind == reduce) element = std::accumulate(source.begin(), source.end(), 7, plus);
    for (int i = 0; s.kind == copy && i < std::min(std::ssize(source), views[s.to].size); ++i)
      at(s.to, i) = source[i];
  }
}

}  // namespace

std::string run_group_program(const Program& program, uint64_t data_seed, const Device& dev) {
  std::vector<GroupStep> statements;
  std::string text;
  for (const uint64_t each : program.steps) {
    const GroupStep& s = statements.emplace_back(Dice(each));
    text += fmt::format("statement of kind {} from view {} to view {}, with operators {} and {}\n",
                        fmt::underlying(s.kind), s.from, s.to, fmt::underlying(s.operators[0]),
                        fmt::underlying(s.operators[1]));
  }
  const int items = Dice(program.setting).one_of({1, 5, 16, 40, 64, 128});
  const Kernel kernel{"fuzzed_group", [&](View<int> a, View<int> b, View<int> out) {
                        trace_program(statements, a, b, out);
                      }};

  constexpr int buffer_size = 3 * longest;
  Dice data(data_seed);
  std::array<Stretch, 3> views{{{}, {}, {buffer_size, longest, 1}}};
  for (Stretch& each : std::span(views).first(2)) {
    each = {data.one_of({0, 0, 3, longest, 2 * longest}), 1 + data.below(longest),
            data.one_of({1, 1, 1, -1})};
    if (each.step < 0) each.first += each.size - 1;
  }
  std::vector<int> before = data.permutation(buffer_size);
  std::vector<int> wanted = before;
  for (int i = 0; i < longest; ++i) wanted.push_back(i);
  model_program(statements, views, items, wanted);

  for (const Device& each : {Device::open("check:16"), dev}) {
    const Buffer<int> buffer = each.upload(before);
    const Buffer<int> tile = each.alloc<int>(longest);
    const auto view = [&](const Stretch& s) {
      return buffer.slice(s.first, s.first + s.size * s.step, s.step);
    };
    try {
      each.launch(kernel, Groups{1, items}, view(views[0]), view(views[1]), tile);
      std::vector<int> got = buffer.download();
      std::ranges::copy(tile.download(), std::back_inserter(got));
      if (const std::string wrong = difference(got, wanted, each.name().c_str()); !wrong.empty())
        return text + wrong;
    } catch (const Error& error) {
      return text + error.what();
    }
  }
  return "";
}

}  // namespace knap::fuzz
