#include "fuzz/programs.hpp"
#include "target/target_info.hpp"

namespace knap::fuzz {

namespace {

/// Each item has this many elements to itself.
constexpr int row_length = 6;

/// What a statement computes. It never ends in a product, whose fusing would depend on the caller.
template <class T>
Var<T> computed(Dice& dice, const Var<T>& x, const Var<T>& y, const Var<int>& n) {
  if constexpr (std::integral<T>) {
    const std::array<std::function<Var<T>()>, 3> forms{
        [&] { return x + y + 1; }, [&] { return x * y - n; }, [&] { return x ^ (y >> 1); }};
    return forms[dice.below(forms.size())]();
  } else {
    const std::array<std::function<Var<T>()>, 9> forms{
        [&] { return x + y; },
        [&] { return min(x * y, T{99}); },
        [&] { return x / n; },
        [&] { return x + n; },
        [&] { return select(x < n, y, -y); },
        [&] { return sin(x) + cos(y); },
        [&] { return exp(min(x, T{2})) - y; },
        [&] { return log(abs(x) + 1) + atan2(x, y); },
        [&] { return cast<T>(cast<float16>(x) + cast<bfloat16>(y)); }};
    return forms[dice.below(forms.size())]();
  }
}

template <class T>
void trace_body(const Program& program, Var<T>& a, Var<T>& b, const Var<T>& c, const View<T>& row,
                const Var<int>& n) {
  for (const uint64_t each : program.steps) {
    Dice dice(each);
    const auto writable = [&]() -> Var<T>& {
      return *dice.one_of({&a, &a, &b, &b, &row[dice.below(3)]});
    };
    const auto readable = [&]() -> const Var<T>& { return dice.below(3) == 0 ? c : writable(); };
    const auto assign = [&] {
      const Var<T> x = readable();
      const Var<T> y = readable();
      const Var<T> value = computed(dice, x, y, n);
      writable() = value;
    };
    const int form = dice.below(6);
    if (form == 0) {
      if_(readable() > 1, assign);
    } else if (form == 1) {
      for ([[maybe_unused]] const auto& round : range(n & 3)) assign();
    } else {
      assign();
    }
  }
}

/// Calls `body` twice, on variables, elements, and elements that an index chooses.
template <class T, class Body>
void trace_calls(Dice dice, const View<T, 2>& rows, const Var<int>& n, const Body& body) {
  const View<T> row = rows.row(item_id());
  const Local<T> own(2);
  for (int i = 0; i < 2; ++i) own[i] = row[i + 1];
  Var<T> variable = row[3];
  Var<std::array<T, 2>> pair{row[4], row[5]};
  const Index either = (item_id() + n) & 1;
  const auto any = [&]() -> Var<T>& {
    return *dice.one_of(
        {&variable, &variable, &row[0], &row[either], &own[either], &pair[0], &pair[either]});
  };
  for (int call = 0; call < 2; ++call) {
    Var<T>& a = any();
    Var<T>& b = any();
    const Var<T>& c = any();
    body(a, b, c, row, n);
  }
  row[2] = row[2] + own[0] - own[1];
  row[3] = variable;
  for (int i = 0; i < 2; ++i) row[4 + i] = pair[i];
}

template <class T>
std::string run_with(const Program& program, uint64_t data_seed, const Device& dev) {
  // A device that is not exact can still agree with itself.
  const bool is_exact =
      std::min(features_of(dev.target()).f32, features_of(dev.target()).f64) == Exactness::full;
  const Options options{.math = is_exact ? Math::reproducible : Math::precise, .retrace = false};
  const auto lambda = [&](Var<T>& a, Var<T>& b, const Var<T>& c, View<T> row, Var<int> n) {
    trace_body(program, a, b, c, row, n);
  };
  const Function function{"fuzzed", lambda};

  Dice data(data_seed);
  const int items = data.one_of({1, 7, 40});
  const int n = data.one_of({1, 2, 3, 2049, 100'001, -7});
  std::vector<T> before(static_cast<size_t>(items) * row_length);
  for (T& each : before) each = static_cast<T>(data.below(2000) / 128.0F - 5);
  const auto run = [&](const Device& on, const auto& body) {
    const Buffer<T> rows = on.upload(before);
    const Kernel kernel{
        "calls",
        [&](View<T, 2> all, Var<int> k) { trace_calls(Dice(program.setting + 1), all, k, body); },
        options};
    on.launch(kernel, Items{items}, rows.reshape(items, row_length), n);
    std::vector<T> after = rows.download();
    for (T& each : after)
      each = std::isnan(static_cast<float>(each)) ? T{7} : each;  // NaNs may differ
    return after;
  };
  try {
    const std::vector<T> wanted = run(is_exact ? Device::open("check") : dev, lambda);
    return difference(run(dev, function), wanted, "the Function");
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

std::string run_function(const Program& program, uint64_t data_seed, const Device& dev) {
  const std::array by_type{run_with<int>, run_with<float>, run_with<float16>, run_with<bfloat16>};
  return by_type[Dice(program.setting).below(by_type.size())](program, data_seed, dev);
}

}  // namespace knap::fuzz
