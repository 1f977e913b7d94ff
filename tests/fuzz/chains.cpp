#include <knap/all.hpp>

#include <algorithm>
#include <numeric>

#include "fuzz/programs.hpp"

namespace knap::fuzz {
struct Tagged {
  float value;
  int32_t tag;
};
}  // namespace knap::fuzz
KNAP_STRUCT(knap::fuzz::Tagged, value);

namespace knap::fuzz {

namespace {

/// The number in an element, on the host and in a lambda alike.
template <class V>
auto number_in(const V& element) {
  if constexpr (std::same_as<detail::Held<V>, Tagged>) {
    return element.value;
  } else {
    return element;
  }
}

/// Holds one array three ways: as a lazy chain, as that chain stored after each step, and on the
/// host.
template <class T>
class ChainRun {
  using Number = decltype(number_in(T{}));

 public:
  ChainRun(const Device& dev, uint64_t data_seed, Math mode)
      : dev_(dev),
        data_(data_seed),
        mode_(mode),
        model_(elements(any_size())),
        source_(dev.upload(model_)),
        chain_(detail::erased(source_)),
        stored_(dev.upload(model_)),
        effects_(dev.zeros<int>(1)) {}

  std::string run(const Program& program) {
    try {
      for (const uint64_t each : program.steps) step(Dice(each));
      finish(Dice(program.setting + 1));
      if (has_effect_) expect(effects_.download(), {wanted_effects_}, "the runs of the effects");
    } catch (const Error& error) {
      if (failure_.empty()) failure_ = error.what();
    }
    return failure_.empty() ? ""
                            : fmt::format("{} elements{}\n{}", source_.size(), steps_, failure_);
  }

 private:
  static T computed(Number number) {
    if constexpr (std::same_as<T, Tagged>) {
      return {number, 0};
    } else {
      return number;
    }
  }

  int any_size() { return data_.one_of({0, 1, 2, 7, 50, 50, 333, 1024, 4097, 8200, 20'011}); }

  std::vector<T> elements(int64_t count) {
    std::vector<T> values(count);
    const int kinds = data_.one_of({1, 3, 1000});
    for (T& each : values) {
      each = computed(static_cast<Number>(data_.below(kinds) * 1.37F - 7));
      if constexpr (std::same_as<T, Tagged>) each.tag = data_.below(1 << 30);
    }
    return values;
  }

  template <class U>
  void expect(const std::vector<U>& got, const std::vector<U>& wanted, const char* what) {
    if (failure_.empty()) failure_ = difference(got, wanted, what);
  }

  /// `make` gives the next array from a pull array; or from a push array too, if it can.
  template <class Make>
  void apply(const char* name, Make make, std::optional<std::vector<T>> model) {
    steps_ += fmt::format(", {}", name);
    const auto adopt = [&](const auto& next) {
      chain_ = detail::erased(next);
      is_pull_ = detail::PullArray<std::remove_cvref_t<decltype(next)>>;
    };
    if (!is_pull_ && !std::invocable<Make, LazyPush<T>>)
      adopt(evaluate(LazyPush<T>(chain_), mode_));
    if constexpr (std::invocable<Make, LazyPush<T>>) {
      is_pull_ ? adopt(make(Lazy<T>(chain_))) : adopt(make(LazyPush<T>(chain_)));
    } else {
      adopt(make(Lazy<T>(chain_)));
    }
    stored_ = evaluate(make(Lazy<T>(stored_)), mode_);
    // Where the host would round differently, it follows the stored step.
    if (model) expect(stored_.download(), *model, "a stored step");
    model_ = stored_.download();
  }

  /// `f` takes a number, and a constant that is a `param`.
  template <class F>
  void map(const char* name, Number k, bool is_exact, F f) {
    std::vector<T> model;
    for (const T& each : model_) {
      // Integers wrap, as they do in a kernel.
      using Wide = std::conditional_t<std::integral<T>, int64_t, float>;
      model.push_back(computed(static_cast<Number>(f(static_cast<Wide>(number_in(each)), k))));
    }
    const auto make = [&](const auto& a) {
      return transform(a, [&](const Var<T>& v) { return Var<T>{f(number_in(v), param(k))}; });
    };
    apply(name, make, is_exact ? std::optional(model) : std::nullopt);
  }

  /// One of the array's own numbers, which is where a difference in rounding shows.
  Number present_number() { return model_.empty() ? 0 : number_in(model_[data_.below(size())]); }
  int64_t size() const { return std::ssize(model_); }

  void keep_some(bool by_flags) {
    const Number least = present_number();
    std::vector<T> model;
    std::ranges::copy_if(model_, std::back_inserter(model),
                         [&](T v) { return number_in(v) - least >= 0; });
    const auto keep = [&](const Var<T>& v) { return number_in(v) - param(least) >= 0; };
    if (by_flags)
      return apply(
          "filter by flags", [&](const Lazy<T>& a) { return filter(a, transform(a, keep)); },
          model);
    apply("filter", [&](const auto& a) { return filter(a, keep); }, model);
  }

  void drop_repeats() {
    std::vector<T> model;
    std::ranges::unique_copy(model_, std::back_inserter(model), {}, number_in<T>);
    apply("unique", [](const auto& a) { return unique(a); }, model);
  }

  void take_at_indices() {
    std::vector<int> indices(model_.empty() ? 0 : any_size());
    std::vector<T> model;
    for (int& i : indices) model.push_back(model_[i = data_.below(size())]);
    const Buffer<int> on_device = dev_.upload(indices);
    apply("gather", [&](const Lazy<T>& a) { return gather(a, on_device); }, model);
  }

  void spread() {
    std::vector<int> indices = data_.permutation(size() + 9);
    indices.resize(model_.size());
    std::vector<T> model(size() + 5);
    for (size_t i = 0; i < indices.size(); ++i) {
      if (indices[i] < std::ssize(model)) model[indices[i]] = model_[i];
    }
    const Buffer<int> on_device = dev_.upload(indices);
    apply("scatter", [&](const Lazy<T>& a) { return scatter(a, on_device, model.size()); }, model);
  }

  void join(bool by_turns) {
    const std::vector<T> others = elements(by_turns ? size() : data_.below(99));
    std::vector<T> model = by_turns ? std::vector<T>() : model_;
    for (size_t i = 0; i < others.size(); ++i) {
      if (by_turns) model.push_back(model_[i]);
      model.push_back(others[i]);
    }
    const Buffer<T> b = dev_.upload(others);
    apply(
        by_turns ? "interleave" : "concat",
        [&](const auto& a) { return by_turns ? interleave(a, b) : concat(a, b); }, model);
  }

  // The count is of the lazy chain's runs alone.
  void count_runs() {
    const Buffer<int> ignored = dev_.zeros<int>(1);
    int uses = 0;
    const auto make = [&](const auto& a) {
      const Span<int> counter = uses++ == 0 ? Span<int>(effects_) : Span<int>(ignored);
      return filter(a, [&](const Var<T>&) { return atomic_add(counter[0], 1) >= 0; });
    };
    has_effect_ = true;
    wanted_effects_ += static_cast<int>(size());
    apply("an effect", make, model_);
  }

  /// These calls run at once, and take the chain as their input.
  void reorder(int which) {
    const Number pivot = present_number();
    const auto by_number = [](const auto& a, const auto& b) { return number_in(a) < number_in(b); };
    std::vector<T> model = model_;
    if (which == 0) {
      std::ranges::stable_partition(model, [&](T v) { return number_in(v) < pivot; });
      const auto is_low = [&](const Var<T>& v) { return number_in(v) < param(pivot); };
      return apply(
          "partition", [&](const auto& a) { return partition(a, is_low, mode_).first; }, model);
    }
    if (which == 1)
      return apply("shuffle", [&](const auto& a) { return shuffle(a, 7, mode_); }, std::nullopt);
    if (which == 2) {
      std::vector<int> counts;
      model.clear();
      for (const T& each : model_)
        model.insert(model.end(), counts.emplace_back(data_.below(3)), each);
      return apply(
          "expand", [&](const Lazy<T>& a) { return expand(a, dev_.upload(counts), mode_); }, model);
    }
    std::ranges::stable_sort(model, by_number);
    if (which == 3) {
      model.resize(data_.below(size() + 1));
      return apply(
          "top_k", [&](const auto& a) { return top_k(a, model.size(), by_number, mode_).first; },
          model);
    }
    apply(
        "argsort",
        [&](const Lazy<T>& a) {
          const Buffer<T> stored = evaluate(a, mode_);
          return gather(stored, argsort(transform(stored, number_in<Var<T>>), mode_));
        },
        model);
    std::vector<T> others = elements(any_size());
    std::ranges::stable_sort(others, by_number);
    model.clear();
    std::ranges::set_union(model_, others, std::back_inserter(model), by_number);
    apply(
        "set_union",
        [&](const auto& a) { return set_union(a, dev_.upload(others), by_number, mode_); }, model);
  }

  void keep_first() {
    const int count = data_.below(size() + 3);
    apply(
        "take", [&](const Lazy<T>& a) { return take(a, dev_.upload<int>({count})); },
        std::vector(model_.begin(), model_.begin() + std::min<int64_t>(count, size())));
  }

  void step(Dice dice) {
    const bool floats_are_exact = mode_ != Math::fast;
    switch (dice.below(18)) {
      case 14: return drop_repeats();
      case 15: return keep_first();
      case 16:
      case 17: return reorder(dice.below(5));
      case 0:
      case 1:
        return map("scale", static_cast<Number>(data_.below(9) * 0.3F + 0.7F), floats_are_exact,
                   [](auto v, auto k) { return v * k; });
      case 2:
        return map("shift", present_number(), floats_are_exact,
                   [](auto v, auto k) { return v - k; });
      case 3:
        return map("a product and a sum", present_number(), std::integral<T>,
                   [](auto v, auto k) { return v * 3 + k; });
      case 4: return keep_some(dice.below(2) == 0);
      case 5: return keep_some(false);
      case 6: return take_at_indices();
      case 7: return spread();
      case 8: return join(false);
      case 9: return join(true);
      case 10: return count_runs();
      case 11:
        return apply(
            "reverse", [](const Lazy<T>& a) { return reverse(a); },
            std::vector(model_.rbegin(), model_.rend()));
      case 12: {
        const int first = data_.below(size() + 1);
        return apply(
            "slice", [&](const Lazy<T>& a) { return slice(a, first, a.size()); },
            std::vector(model_.begin() + first, model_.end()));
      }
      default:
        return apply(
            "zip", [](const Lazy<T>& a) { return get<1>(unzip(zip(reverse(a), a))); }, model_);
    }
  }

  static uint32_t bits_of(T element) { return std::bit_cast<uint32_t>(number_in(element)); }

  void finish(Dice dice) {
    const LazyPush<T> a(chain_);
    const auto bits =
        transform(a, [](const Var<T>& v) { return bit_cast<uint32_t>(number_in(v)); });
    std::vector<uint32_t> words(model_.size());
    std::ranges::transform(model_, words.begin(), bits_of);
    switch (dice.below(10)) {
      case 8: {
        const Number wanted = present_number();
        return expect<int64_t>(
            {find_if(
                a, [&](const Var<T>& v) { return number_in(v) == param(wanted); }, mode_)},
            {std::ranges::find(model_, wanted, number_in<T>) - model_.begin()}, "find_if");
      }
      case 9:
        std::adjacent_difference(words.begin(), words.end(), words.begin());
        return expect(adjacent_difference(bits, mode_).download(), words, "adjacent_difference");
      case 0: {
        // A computed element leaves the destination's unlisted member alone.
        if (size() > source_.size() || std::same_as<T, Tagged> || steps_.ends_with("scatter"))
          break;
        copy(a, source_, mode_);
        return expect(source_.slice(0, size()).download(), model_, "copy onto the source");
      }
      case 1: {
        const auto first_odd = [](auto x, auto y) { return select((x & 1U) != 0U, x, y); };
        const auto odd = std::ranges::find_if(words, [](uint32_t w) { return w % 2 == 1; });
        return expect<uint32_t>({reduce(bits, 8U, first_odd, mode_)},
                                {odd != words.end() ? *odd
                                 : words.empty()    ? 8
                                                    : words.back()},
                                "reduce");
      }
      case 2: {
        const Buffer<uint64_t> total = dev_.alloc<uint64_t>(1);
        reduce(bits, 7U, std::plus<>{}, total, mode_);
        return expect(total.download(), {std::accumulate(words.begin(), words.end(), uint64_t{7})},
                      "sum");
      }
      case 3:
        return expect<int64_t>(
            {count_if(
                a, [](const Var<T>& v) { return number_in(v) == 0; }, mode_)},
            {std::ranges::count_if(model_, [](T v) { return number_in(v) == 0; })}, "count_if");
      case 4:
        std::exclusive_scan(words.begin(), words.end(), words.begin(), 5U);
        return expect(exclusive_scan(bits, 5U, mode_).download(), words, "exclusive_scan");
      case 5: {
        std::vector<int64_t> counts(10);
        for (const uint32_t each : words) {
          if (each % 11 < 10) ++counts[each % 11];
        }
        return expect(
            histogram(transform(bits, [](auto w) { return w % 11U; }), 10, mode_).download(),
            counts, "histogram");
      }
      case 6: {
        if (!is_pull_) break;
        const Lazy<T> keys(chain_);
        model_.erase(std::ranges::unique(model_, {}, number_in<T>).begin(), model_.end());
        return expect(reduce_by_key(keys, iota<int>(dev_, keys.size()), mode_).first.download(),
                      model_, "reduce_by_key");
      }
      default: break;
    }
    expect(evaluate(a, mode_).download(), model_, "evaluate");
  }

  Device dev_;
  Dice data_;
  Math mode_;
  std::vector<T> model_;
  Buffer<T> source_;
  detail::HostArray chain_;
  bool is_pull_ = true;
  Buffer<T> stored_;
  Buffer<int> effects_;
  bool has_effect_ = false;
  int wanted_effects_ = 0;
  std::string steps_;
  std::string failure_;
};

}  // namespace

std::string run_chain(const Program& program, uint64_t data_seed, const Device& dev) {
  Dice dice(program.setting);
  const Math mode = dice.one_of({Math::precise, Math::precise, Math::precise, Math::fast});
  switch (dice.below(4)) {
    case 0: return ChainRun<int>(dev, data_seed, Math::precise).run(program);
    case 1: return ChainRun<Tagged>(dev, data_seed, Math::precise).run(program);
    default: return ChainRun<float>(dev, data_seed, mode).run(program);
  }
}

}  // namespace knap::fuzz
