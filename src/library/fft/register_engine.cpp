#include "library/fft/engine.hpp"
#include "library/fft/exchange.hpp"

namespace knap::library::fft {
namespace {

class RegisterEngine final : public Engine {
 public:
  explicit RegisterEngine(const EngineSetting& setting)
      : s_(setting), reader_(seat(setting.reads_across)), writer_(seat(setting.writes_across)) {}

  Signal transformed(const Signal& given, const std::vector<Stage>& stages,
                     const Lookup& twiddles) override {
    const int length = stages.back().done * stages.back().radix;
    const Signal in = prepared(given, stages, length);
    const Seat* seat = in.from == Signal::From::arguments ? &reader_ : &writer_;
    const auto held = std::make_shared<std::vector<Complex>>();
    each_butterfly(*seat, length, stages[0], [&](const Index& j, const Var<bool>& exists) {
      append_if(exists, *held, stages[0].radix, [&](int r) {
        return in.at(
            {seat->line, j + r * (length / stages[0].radix), seat->in_group, held->size() + r});
      });
    });
    for (const Stage& stage : stages) {
      // The results of a large butterfly fit the registers only if they can be stored at once.
      if (stage.radix > 16 && stage.radix % 2 == 1) finish_reading();
      std::vector<Complex> results;
      each_butterfly(*seat, length, stage, [&](const Index& j, const Var<bool>& /*exists*/) {
        const Index k = j % stage.done;
        std::ranges::copy(
            run_butterfly(
                stage, [&](int r) { return (*held)[results.size() + r]; },
                [&](int r) { return twiddles(stage.twiddle<Index>(0, k / stage.rows, 0, r)); }),
            std::back_inserter(results));
      });
      *held = &stage == &stages.back() ? results
                                       : exchanged(results, length, stage, (&stage)[1], *seat);
      seat = &writer_;
    }
    last_ = stages.back();
    const Signal result{length, [held](const Place& p) { return (*held)[p.held]; },
                        Signal::From::transform};
    return last_.rows == 1 ? result : spilled(result, writer_, last_.rows);
  }

  Signal readable(const Signal& in) override {
    if (in.from == Signal::From::shared) return in;
    return spilled(in, in.from == Signal::From::arguments ? reader_ : writer_);
  }

  void drain(const Signal& given, const Sink& sink) override {
    const bool is_scattered =
        given.from == Signal::From::transform && !s_.writes_across && has_short_runs(last_.done);
    const Signal in = is_scattered ? spilled(given, writer_) : given;
    optional_barrier();
    each_place(in, writer_, [&](const Place& p) { sink(p, in.at(p)); });
  }

 private:
  /// A work-item's share of the group's lines.
  struct Seat {
    bool is_across;
    Index in_group;
    Index in_line;
    Var<bool> exists;
    Line line;
  };

  template <class Integer>
  std::pair<Integer, Integer> line_and_rank(bool is_across, const Integer& item) const {
    if (is_across) return {item % s_.lines, item / s_.lines};
    return {item / s_.items_per_line, item % s_.items_per_line};
  }

  // A work-item past the last line repeats that line, and stores nothing.
  Seat seat(bool is_across, const Index& in_group, const Index& in_line) const {
    const Index number = s_.first + in_group;
    return {is_across, in_group, in_line, s_.lines == 1 ? Var<bool>(true) : number < s_.count,
            s_.locate(s_.lines == 1 ? number : min(number, s_.count - 1))};
  }
  Seat seat(bool is_across) const {
    const auto [in_group, in_line] = line_and_rank<Index>(is_across, flat_local_id());
    return seat(is_across, in_group, in_line);
  }

  bool has_short_runs(int64_t butterflies) const {
    return s_.lines > 1 &&
           !is_coalesced(s_.type, std::min<int64_t>(butterflies, s_.items_per_line));
  }

  /// A signal that the first stage can read well.
  Signal prepared(const Signal& in, const std::vector<Stage>& stages, int length) {
    if (in.from == Signal::From::transform) {
      const bool is_in_place = last_.radix == stages[0].radix && last_.done * last_.radix == length;
      return is_in_place ? in : spilled(in, writer_);
    }
    const bool changes_seats =
        stages.size() == 1 && s_.reads_across != s_.writes_across && s_.items_per_line > 1;
    const bool is_scattered = !s_.reads_across && has_short_runs(length / stages[0].radix);
    return in.from == Signal::From::arguments && (changes_seats || is_scattered)
               ? spilled(in, reader_)
               : in;
  }

  /// Calls `use` with each of the work-item's numbers below `count`, and whether it is one.
  void each_round(const Seat& seat, int64_t count,
                  const std::function<void(const Index&, const Var<bool>&)>& use) const {
    for (int64_t first = 0; first < count; first += s_.items_per_line) {
      const Index j = seat.in_line + first;
      use(j, first + s_.items_per_line <= count ? Var<bool>(true) : j < count);
    }
  }
  void each_butterfly(const Seat& seat, int length, const Stage& stage,
                      const std::function<void(const Index&, const Var<bool>&)>& use) const {
    each_round(seat, length / stage.radix, use);
  }

  void append_if(const Var<bool>& exists, std::vector<Complex>& held, int count,
                 const std::function<Complex(int)>& read) const {
    std::vector<Complex> added;
    for (int r = 0; r < count; ++r) added.push_back(Complex::zero(s_.type));
    if_(exists, [&] {
      for (int r = 0; r < count; ++r) detail::assign_each(added[r].scalars(), read(r).scalars());
    });
    std::ranges::copy(added, std::back_inserter(held));
  }

  /// Visits the elements of the lines that exist, or of all, in the order that suits memory.
  void each_place(const Signal& in, const Seat& own, const std::function<void(const Place&)>& use,
                  bool visits_all = false) const {
    const auto is_visited = [&](const Seat& of) {
      return visits_all ? Var<bool>(true) : of.exists;
    };
    if (in.from != Signal::From::transform && !own.is_across && has_short_runs(in.length)) {
      const int items = s_.lines * s_.items_per_line;
      for (int64_t first = 0; first < s_.lines * in.length; first += items) {
        const Index flat = flat_local_id() + first;
        const Seat other = seat(false, flat / in.length, flat % in.length);
        if_((flat < s_.lines * in.length) & is_visited(other),
            [&] { use({other.line, other.in_line, other.in_group}); });
      }
      return;
    }
    const bool is_held = in.from == Signal::From::transform;
    const int radix = is_held ? last_.radix : 1;
    const int64_t count = is_held ? last_.done : in.length;
    size_t held = 0;
    if_(is_visited(own), [&] {
      each_round(own, count, [&](const Index& first, const Var<bool>& exists) {
        if_(exists, [&] {
          for (int r = 0; r < radix && r * count < in.length; ++r) {
            const Index j = first + r * count;
            if_((r + 1) * count <= in.length ? Var<bool>(true) : j < in.length,
                [&] { use({own.line, j, own.in_group, held + r}); });
          }
        });
        held += radix;
      });
    });
  }

  /// `written` gives the element that a work-item stores first, from its rank within the line.
  ExchangeLayout layout_of(int length, int done, int radix, const Seat& writer,
                           const std::function<int(int)>& written) const {
    const int size = ir::size_of(s_.type);
    const int64_t room = (target().max_shared_bytes - 64) / (2 * size * s_.lines);
    return best_layout({length, done, radix, s_.lines * s_.items_per_line, 128 / size,
                        static_cast<int>(std::min<int64_t>(length + length / 8 + 16, room)),
                        [&](int item) {
                          const auto [line, rank] = line_and_rank(writer.is_across, item);
                          return std::pair(line, written(rank));
                        },
                        [&](int item) { return line_and_rank(writer_.is_across, item); }});
  }

  /// After this barrier, a new array can take the memory of the last.
  void finish_reading() {
    if (std::exchange(is_reading_shared_, false)) barrier();
  }

  Planes new_planes(const ExchangeLayout& layout) {
    finish_reading();
    is_reading_shared_ = true;
    return {s_.type, int64_t{layout.pitch} * s_.lines};
  }

  /// Turns the results of a stage into the inputs of the next.
  std::vector<Complex> exchanged(const std::vector<Complex>& results, int length,
                                 const Stage& stage, const Stage& next, const Seat& seat) {
    const ExchangeLayout layout = layout_of(length, stage.done, stage.radix, seat, [&](int j) {
      return j / stage.done * stage.done * stage.radix + j % stage.done;
    });
    const Planes planes = new_planes(layout);
    auto result = results.begin();
    each_butterfly(seat, length, stage, [&](const Index& j, const Var<bool>& exists) {
      const Index first =
          seat.in_group * layout.pitch + j / stage.done * layout.q_stride + j % stage.done;
      if_(exists, [&] {
        for (int r = 0; r < stage.radix; ++r) planes.store(first + r * layout.r_stride, result[r]);
      });
      result += stage.radix;
    });
    barrier();
    std::vector<Complex> inputs;
    each_butterfly(writer_, length, next, [&](const Index& j, const Var<bool>& exists) {
      const Index first = writer_.in_group * layout.pitch + layout.offset(j);
      append_if(exists, inputs, next.radix, [&](int r) {
        return planes.load(first + layout.offset(r * (length / next.radix)));
      });
    });
    return inputs;
  }

  /// Stores the signal in shared memory, in order. The transform of a plane of `rows` comes column
  /// by column. All of the signal is computed first, so that its loads are in flight together, and
  /// so that it may read the memory that it replaces.
  Signal spilled(const Signal& in, const Seat& seat, int rows = 1) {
    const auto length = static_cast<int>(in.length), columns = length / rows;
    const int most = in.from == Signal::From::transform ? last_.done * last_.radix : length;
    std::vector<Complex> values;
    for (int i = 0; i < divide_up(most, s_.items_per_line) + last_.radix; ++i)
      values.push_back(Complex::zero(s_.type));
    auto value = values.begin();
    each_place(
        in, seat,
        [&](const Place& p) { detail::assign_each((value++)->scalars(), in.at(p).scalars()); },
        true);
    const ExchangeLayout layout =
        layout_of(length, columns, 1, seat, [&](int j) { return j % rows * columns + j / rows; });
    const Planes planes = new_planes(layout);
    value = values.begin();
    each_place(
        in, seat,
        [&](const Place& p) {
          planes.store(p.in_group * layout.pitch + p.j % rows * layout.q_stride + p.j / rows,
                       *value++);
        },
        true);
    barrier();
    return {
        length,
        [=](const Place& p) { return planes.load(p.in_group * layout.pitch + layout.offset(p.j)); },
        Signal::From::shared};
  }

  const EngineSetting s_;
  /// The first stage reads the arguments from one seat, and the other does all the rest.
  const Seat reader_, writer_;
  /// The stage whose results the registers hold.
  Stage last_{};
  bool is_reading_shared_ = s_.follows_other_code;
};

}  // namespace

std::unique_ptr<Engine> register_engine(const EngineSetting& setting) {
  return std::make_unique<RegisterEngine>(setting);
}

}  // namespace knap::library::fft
