// Every access is to a whole vector, and the real and imaginary parts are separate vectors. Either
// each lane has a line of its own, or the lanes share one. A shared line is seen as a matrix. The
// first stages run down its columns, and after a transposition so do the others.
#include "library/fft/engine.hpp"

namespace knap::library::fft {
namespace {

using Load = std::function<Complex(const Index&)>;
using Store = std::function<void(const Index&, const Complex&)>;
using Loop = std::function<void(const Index&)>;

void repeat(const Index& count, const Loop& body) {
  for (const auto& i : range(count)) body(i);
}

/// What both ways of using the lanes share.
class VectorEngine : public Engine {
 protected:
  explicit VectorEngine(const EngineSetting& setting) : s_(setting) {}

  /// The planes are a cache line apart from any multiple of a page.
  Planes planes_for(int64_t elements) const {
    return {s_.type, divide_up(elements, int64_t{32}) * 32 + 16};
  }
  Index in_vector(const Index& vector) const { return vector * lanes_ + lane_; }
  Load vectors_of(const Planes& planes, const Index& first = 0) const {
    return [=, this](const Index& i) { return planes.load(in_vector(first + i)); };
  }
  Store into_vectors(const Planes& planes, const Index& first = 0) const {
    return [=, this](const Index& i, const Complex& z) { planes.store(in_vector(first + i), z); };
  }

  /// Calls `use` with the number of each vector of `count` elements, and with its first element.
  /// The last vector overlaps the one before it, so no lane is ever masked.
  void each_vector(int64_t count,
                   const std::function<void(const Index&, const Index&)>& use) const {
    repeat(divide_up(count, int64_t{lanes_}), [&](const Index& block) {
      use(block, min(block * lanes_, count - lanes_));
      subgroup::barrier();
    });
  }

  /// Runs some stages in each lane. They take turns to write `between`.
  void run_stages(
      std::span<const Stage> stages, const Load& source, const Store& sink,
      const std::array<std::pair<Load, Store>, 2>& between,
      const std::function<Complex(const Stage&, const Index& k, int r)>& twiddle) const {
    const int length = stages.back().done * stages.back().radix / stages[0].done;
    for (size_t i = 0; i < stages.size(); ++i) {
      const Stage& stage = stages[i];
      const Load& load = i == 0 ? source : between[(i - 1) % 2].first;
      const Store& store = i + 1 == stages.size() ? sink : between[i % 2].second;
      const int done = stage.done / stages[0].done, butterflies = length / stage.radix;
      repeat(butterflies / done, [&](const Index& q) {
        repeat(done, [&](const Index& k) {
          const std::vector<Complex> results = run_butterfly(
              stage, [&](int r) { return load(q * done + k + r * butterflies); },
              [&](int r) { return twiddle(stage, k, r); });
          for (int r = 0; r < stage.radix; ++r)
            store(q * (done * stage.radix) + k + r * done, results[r]);
        });
      });
    }
    subgroup::barrier();
  }

  /// Transposes a square of vectors. The printer makes shuffles of such stores.
  void turn(const Load& source, const Planes& to, const Index& first_vector) const {
    for (const bool is_imaginary : {false, true}) {
      std::vector<Complex> rows;
      for (int r = 0; r < lanes_; ++r) rows.push_back(source(r));
      for (int r = 0; r < lanes_; ++r)
        to.store_part((first_vector + lane_) * lanes_ + r, rows[r], is_imaginary);
    }
  }

  const EngineSetting s_;
  const int lanes_ = items_in_group();
  const Index lane_ = flat_local_id();
};

class LinePerLane final : public VectorEngine {
 public:
  LinePerLane(const EngineSetting& setting, int longest)
      : VectorEngine(setting),
        pitch_(divide_up(longest, lanes_) * lanes_ + (setting.lines > lanes_ ? 2 : 0)),
        vectors_(min(Index(s_.lines / lanes_), (s_.count - s_.first + (lanes_ - 1)) / lanes_)),
        lines_(new_lines()),
        spare_(planes_for(int64_t{pitch_} * lanes_)) {}

  Signal transformed(const Signal& given, const std::vector<Stage>& stages,
                     const Lookup& twiddles) override {
    const Signal in = given.from == Signal::From::transform ? given : stored(given);
    repeat(vectors_, [&](const Index& vector) {
      const Line line = line_or_last(in_vector(vector));
      const Store store = into_vectors(lines_, vector * pitch_);
      // The last stage writes what it has read, so it may work in place.
      run_stages(
          stages, [&](const Index& j) { return in.at({line, j, vector}); }, store,
          {{{vectors_of(spare_), into_vectors(spare_)},
            {vectors_of(lines_, vector * pitch_), store}}},
          [&](const Stage& stage, const Index& k, int r) {
            return twiddles(stage.twiddle<Index>(0, 0, k, r));
          });
    });
    return signal_of(stages.back().done * stages.back().radix);
  }

  Signal readable(const Signal& in) override {
    if (in.from == Signal::From::transform && !in.has_steps)
      return signal_of(in.length, Signal::From::shared);
    return in.from == Signal::From::arguments ? in : stored(in);
  }

  void drain(const Signal& in, const Sink& sink) override {
    if (s_.writes_across || in.length < lanes_)
      return each_across(in, s_.writes_across, [&](const Place& p, const Var<bool>& exists) {
        if_(exists, [&] { sink(p, in.at(p)); });
      });
    repeat(vectors_, [&](const Index& vector) {
      const Line own = line_or_last(in_vector(vector));

      each_vector(in.length, [&](const Index& square, const Index& first) {
        turn([&](const Index& r) { return in.at({own, first + r, vector}); }, spare_,
             square * lanes_);
      });
      each_line(vector, [&](const Index& c, const Line& line) {
        each_vector(in.length, [&](const Index& square, const Index& first) {
          sink({line, first + lane_, vector}, spare_.load(in_vector(square * lanes_ + c)));
        });
      });
    });
  }

 private:
  Planes new_lines() const { return planes_for(int64_t{pitch_} * s_.lines); }
  Line line_or_last(const Index& in_group) const {
    return s_.locate(min(s_.first + in_group, s_.count - 1));
  }
  Signal signal_of(int64_t length, Signal::From from = Signal::From::transform) const {
    return {length,
            [this, lines = lines_](const Place& p) {
              return lines.load(in_vector(p.in_group * pitch_ + p.j));
            },
            from};
  }

  /// With `is_row_by_row`, the vectors at one position are visited together.
  void each_across(const Signal& in, bool is_row_by_row,
                   const std::function<void(const Place&, const Var<bool>&)>& use) const {
    repeat(is_row_by_row ? Index(in.length) : vectors_, [&](const Index& outer) {
      repeat(is_row_by_row ? vectors_ : Index(in.length), [&](const Index& inner) {
        const Index& vector = is_row_by_row ? inner : outer;
        const Index number = s_.first + in_vector(vector);
        const Line line = s_.locate(number);
        use({line, is_row_by_row ? outer : inner, vector}, number < s_.count);
      });
    });
  }

  void each_line(const Index& vector,
                 const std::function<void(const Index&, const Line&)>& use) const {
    const Index first = s_.first + vector * lanes_;
    repeat(min(s_.count - first, lanes_), [&](const Index& c) { use(c, s_.locate(first + c)); });
  }

  Signal stored(const Signal& in) {
    if (in.from == Signal::From::shared) return in;
    // Steps may read any element of the lines, which they must therefore not replace.
    if (in.from == Signal::From::steps) lines_ = new_lines();
    const bool is_turned =
        in.from == Signal::From::arguments && !s_.reads_across && in.length >= lanes_;
    if (!is_turned) {
      each_across(in, in.from == Signal::From::arguments && s_.reads_across,
                  [&](const Place& p, const Var<bool>& exists) {
                    lines_.store(in_vector(p.in_group * pitch_ + p.j),
                                 read_if(exists, s_.type, [&] { return in.at(p); }));
                  });
      return signal_of(in.length, Signal::From::shared);
    }
    repeat(vectors_, [&](const Index& vector) {
      repeat(lanes_, [&](const Index& c) {
        const Line line = line_or_last(vector * lanes_ + c);
        each_vector(in.length, [&](const Index& square, const Index& first) {
          spare_.store(in_vector(square * lanes_ + c), in.at({line, first + lane_, vector}));
        });
      });
      each_vector(in.length, [&](const Index& square, const Index& first) {
        turn(vectors_of(spare_, square * lanes_), lines_, vector * pitch_ + first);
      });
    });
    return signal_of(in.length, Signal::From::shared);
  }

  /// From one vector of lines to the next, in vectors.
  const int pitch_;
  const Index vectors_;
  Planes lines_;
  const Planes spare_;
};

class SharedLine final : public VectorEngine {
 public:
  SharedLine(const EngineSetting& setting, int longest)
      : VectorEngine(setting), longest_(longest), line_(s_.locate(s_.first)) {}

  Signal transformed(const Signal& given, const std::vector<Stage>& stages,
                     const Lookup& twiddles) override {
    const int length = stages.back().done * stages.back().radix;
    const int rows = stages.back().side_by_side, columns = length / rows;
    const auto before =
        static_cast<size_t>(std::ranges::find(stages, rows, &Stage::done) - stages.begin());
    if (buffers_.empty()) allocate(rows, columns);
    const Signal in = given.from == Signal::From::transform ? given : stored(given);
    const Planes &line = buffers_[0], &turned = buffers_[1];
    const std::array<std::pair<Load, Store>, 2> between{
        {{vectors_of(buffers_[2]), into_vectors(buffers_[2])},
         {vectors_of(buffers_[3]), into_vectors(buffers_[3])}}};
    const auto& [load_column, store_column] = between[(before - 1) % 2];

    each_vector(columns, [&](const Index& /*block*/, const Index& first) {
      run_stages(
          std::span(stages).first(before),
          [&](const Index& row) { return in.at({line_, row * columns + first + lane_, zero_}); },
          store_column, between,
          [&](const Stage& stage, const Index& k, int r) {
            return twiddles(stage.twiddle<Index>(0, 0, k, r));
          });
      each_vector(rows, [&](const Index& block, const Index& row) {
        turn([&](const Index& r) { return load_column(row + r); }, turned, block * columns + first);
      });
    });
    each_vector(rows, [&](const Index& block, const Index& first) {
      run_stages(
          std::span(stages).subspan(before), vectors_of(turned, block * columns),
          [&](const Index& k, const Complex& z) { line.store(k * rows + first + lane_, z); },
          between,
          [&](const Stage& stage, const Index& k, int r) {
            return twiddles(stage.twiddle<Index>(block, lane_, k, r));
          });
    });
    return signal_of(length, Signal::From::transform);
  }

  Signal readable(const Signal& in) override {
    if (in.from == Signal::From::transform && !in.has_steps)
      return signal_of(in.length, Signal::From::shared);
    return in.from == Signal::From::arguments ? in : stored(in);
  }

  void drain(const Signal& in, const Sink& sink) override {
    each_vector(in.length, [&](const Index& /*block*/, const Index& first) {
      const Place p{line_, first + lane_, zero_};
      sink(p, in.at(p));
    });
  }

 private:
  void allocate(int rows, int columns) {
    const auto whole = [&](int64_t count) { return divide_up(count, int64_t{lanes_}) * lanes_; };
    const int64_t size = std::max({whole(longest_), whole(rows) * columns, whole(columns) * rows});
    const int64_t side = int64_t{std::max(rows, columns)} * lanes_;
    for (const int64_t each : {size, size, side, side}) buffers_.push_back(planes_for(each));
  }

  Signal signal_of(int64_t length, Signal::From from) const {
    return {length, [line = buffers_[0]](const Place& p) { return line.load(p.j); }, from};
  }

  Signal stored(const Signal& in) {
    if (in.from == Signal::From::shared) return in;
    std::swap(buffers_[0], buffers_[1]);
    drain(in, [&](const Place& p, const Complex& z) { buffers_[0].store(p.j, z); });
    return signal_of(in.length, Signal::From::shared);
  }

  const int longest_;
  const Line line_;
  const Index zero_ = 0;
  /// The line, its transpose, and two columns.
  std::vector<Planes> buffers_;
};

}  // namespace

std::unique_ptr<Engine> vector_engine(const EngineSetting& setting, int longest) {
  if (setting.items_per_line > 1) return std::make_unique<SharedLine>(setting, longest);
  return std::make_unique<LinePerLane>(setting, longest);
}

}  // namespace knap::library::fft
