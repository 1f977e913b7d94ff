#include "library/fft/pass_kernel.hpp"

#include "library/graph/epilogue.hpp"
#include "library/graph/whole_accesses.hpp"

namespace knap::library::fft {
namespace {

struct StepList {
  auto add_to(KernelPlan& plan) const {
    std::vector<std::function<TracedStep()>> makers;
    plan.add_to_key({steps.size()});
    for (const Step& step : steps) makers.push_back(add(plan, step));
    return [makers = std::move(makers)] {
      std::vector<TracedStep> traced;
      for (const auto& make : makers) traced.push_back(make());
      return traced;
    };
  }

  std::function<TracedStep()> add(KernelPlan& plan, const Step& step) const;

  const Steps& steps;
  bool is_user_across;
};

Position position_in(bool is_across, const Line& line, const Index& j) {
  return {line.outer.knap_ref(), (is_across ? j : line.inner).knap_ref(),
          (is_across ? line.inner : j).knap_ref()};
}

std::function<TracedStep()> StepList::add(KernelPlan& plan, const Step& step) const {
  plan.add_to_key({static_cast<uint64_t>(step.kind), static_cast<uint64_t>(step.length),
                   static_cast<uint64_t>(step.operand), step.table.stages.size()});
  for (const Stage& each : step.table.stages)
    plan.add_to_key({static_cast<uint64_t>(each.radix), static_cast<uint64_t>(each.side_by_side)});
  if (step.array == nullptr) return [&step] { return TracedStep{step}; };
  const std::function<Array()> array = plan.add(In{step.array});
  const std::function<Index()> shift = step.kind == Step::Kind::twiddle
                                           ? plan.add(int64_t{step.table.shift()})
                                           : std::function<Index()>();
  return [&step, array, shift, is_across = is_user_across] {
    return TracedStep{step, [array](const Index& i) { return Complex::of(array().load(i)); }, shift,
                      [=](const Place& p, const Complex& z) {
                        return Complex::of(read_epilogue(
                            array(), {position_in(is_across, p.line, p.j)}, z.scalars()));
                      }};
  };
}

using KernelSizes = SizesOf<Index, Divisor>;

struct SizeArguments : HostSizes {
  auto add_to(KernelPlan& plan) const {
    std::array<size_t, 15> all{};
    size_t next = 0;
    for (const int64_t digit : {first, second, third}) {
      for (const int64_t each : Divisor::arguments(digit)) all[next++] = plan.add_size(each);
    }
    for (const int64_t each : {count, in_extent, first_kept, out_extent, stride, done})
      all[next++] = plan.add_size(each);
    return [arguments = NodeArguments(plan, all[0])] {
      const auto at = [&](size_t i) { return arguments.size(i); };
      return KernelSizes{{at(0), at(1), at(2)},
                         {at(3), at(4), at(5)},
                         {at(6), at(7), at(8)},
                         at(9),
                         at(10),
                         at(11),
                         at(12),
                         at(13),
                         at(14)};
    };
  }
};

class PassTracer {
 public:
  PassTracer(const Form& form, const KernelSizes& sizes, const Array& in, const Array& epilogue,
             const Array& out)
      : f_(form), sizes_(sizes), in_(in), epilogue_(epilogue), out_(out) {}

  void trace(const std::vector<TracedStep>& before, const std::vector<TracedStep>& inside,
             const std::vector<TracedStep>& after) const {
    Signal whole{f_.in_length, [this](const Place& p) { return read(p); }};
    for (const TracedStep& each : before) whole = applied(each, whole, f_.type);
    if (f_.part == Part::elements) {
      const Line line{item_id(0), item_id(f_.is_out_across ? 2 : 1), 0, 0};
      const Place p{line, item_id(f_.is_out_across ? 1 : 2), line.low};
      return write(p, whole.at(p));
    }
    const std::unique_ptr<Engine> engine = make_engine(inside);
    const int64_t length = f_.part == Part::only ? f_.in_length : inside.back().step.length;
    const Signal part{length, [&](const Place& p) { return whole.at(p.at(in_index(p))); }};
    const Signal results = run_steps(*engine, inside, part, f_.type);
    if (f_.is_mirrored) return write_split(*engine, engine->readable(results), after[0]);
    engine->drain(results, [&](const Place& p, const Complex& z) {
      Signal result{0, [&](const Place&) { return z; }};
      for (const TracedStep& each : after) result = applied(each, result, f_.type);
      const Place there = p.at(out_index(p, length));
      if_(after.empty() || !f_.is_cropped ? Var<bool>(true) : there.j < result.length,
          [&] { write(there, result.at(there)); });
    });
  }

 private:
  void write_split(Engine& engine, const Signal& lines, const TracedStep& split) const {
    engine.drain(lines, [&](const Place& p, const Complex& own) {
      const Index& low = p.line.low;
      const Index other = select((low == 0) | (2 * low == sizes_.done), p.in_group, p.in_group ^ 1);
      const Index j =
          select(low == 0, select(p.j == 0, 0, lines.length - p.j), lines.length - 1 - p.j);
      const Complex opposite = lines.at({p.line, j, other});
      const auto write_at = [&](const Index& k) {
        write(p.at(k), split_pair(split, own, opposite, k));
      };
      write_at(out_index(p, lines.length));
      if_((low == 0) & (p.j == 0), [&] { write_at(split.step.length - 1); });
    });
  }

  /// The quotient and the remainder.
  std::pair<Index, Index> divided(const Index& n, const Divisor& by) const {
    const Index quotient = f_.is_huge ? n / by.value : by.divide_small(n);
    return {quotient, n - quotient * by.value};
  }

  Line line_at(const Index& run, const Index& within) const {
    if (f_.part == Part::only) return {run, within, 0, 0};
    const auto [above, second] = divided(run, sizes_.second);
    const auto [outer, third] = divided(above, sizes_.third);
    if (f_.is_mirrored) {
      const Index& count = sizes_.first.value;
      const Index opposite = select(within == 1, count / 2, count - within / 2);
      return {outer, third, 0, select((within & 1) == 0, within / 2, opposite) & INT32_MAX};
    }
    return f_.is_inner_fastest ? Line{outer, within, third, second & INT32_MAX}
                               : Line{outer, third, second, within};
  }

  std::unique_ptr<Engine> make_engine(const std::vector<TracedStep>& steps) const {
    const bool is_whole = f_.part == Part::only;
    const bool reads_across = is_whole ? f_.is_in_across : true;
    const bool writes_across = f_.part == Part::later || (f_.is_out_across && f_.is_inner_fastest);
    if (execution_of(target()) == Execution::gpu) {
      return register_engine({f_.type, f_.lines, f_.items_per_line, reads_across, writes_across,
                              false, group_id() * f_.lines, sizes_.count,
                              [this](const Index& number) {
                                const auto [run, within] = divided(number, sizes_.first);
                                return line_at(run, within);
                              }});
    }
    int64_t longest = is_whole ? f_.in_length : 0;
    for (const TracedStep& each : steps) longest = std::max(longest, each.step.length);
    const Line run = line_at(group_id(0), 0);
    const auto locate = [this, run](const Index& within) {
      return f_.is_inner_fastest ? Line{run.outer, within, run.high, run.low}
                                 : Line{run.outer, run.inner, run.high, within};
    };
    return vector_engine({f_.type, f_.lines, f_.items_per_line, reads_across, writes_across, false,
                          group_id(1) * f_.lines, sizes_.first.value, locate},
                         static_cast<int>(longest));
  }

  // The passes are the stages of Stockham's algorithm, with a large radix.
  Index in_index(const Place& p) const {
    if (f_.part == Part::only) return p.j;
    return p.j * sizes_.stride + (p.line.high * sizes_.done + p.line.low);
  }
  Index out_index(const Place& p, int64_t length) const {
    if (f_.part == Part::only) return p.j;
    if (f_.part == Part::first) return p.line.low * length + p.j;
    return (p.line.high * length + p.j) * sizes_.done + p.line.low;
  }

  Complex read(const Place& p) const {
    const Lookup one = [&](const Index& j) {
      return Complex::of(in_.read({position_in(f_.is_in_across, p.line, j)})[0].value);
    };
    const Lookup padded = [&](const Index& j) {
      return f_.is_padded ? read_where(j < sizes_.in_extent, j, f_.type, one) : one(j);
    };
    if (f_.in_packing == Packing::whole) return padded(p.j);
    const Complex z = Complex::zero(f_.type);
    in_pairs(f_.is_padded, 2 * p.j + 1 < sizes_.in_extent, [&](bool are_both_there) {
      for (const int half : {0, 1})
        detail::assign(z.scalars()[half], (are_both_there ? one : padded)(2 * p.j + half).re.ref);
    });
    return z;
  }

  /// A CPU moves pairs as whole vectors only if one condition guards both halves.
  static void in_pairs(bool is_guarded, const Var<bool>& are_both_there,
                       const std::function<void(bool)>& access) {
    if (!is_guarded || execution_of(target()) == Execution::gpu) return access(!is_guarded);
    if_(are_both_there, [&] { access(true); });
    if_(!are_both_there, [&] { access(false); });
  }

  Scalars finished_at(const Line& line, const Index& j, const Scalars& value) const {
    return read_epilogue(epilogue_, {position_in(f_.is_out_across, line, j)}, value);
  }

  void write(const Place& p, const Complex& z) const {
    const auto store = [&](const Index& j, bool is_guarded, const std::function<Scalars()>& value) {
      if_(is_guarded ? (j >= 0) & (j < sizes_.out_extent) : Var<bool>(true), [&] {
        out_.write(position_in(f_.is_out_across, p.line, j), converted(value(), out_.layout()));
      });
    };
    const bool is_halved = f_.out_packing == Packing::pairs && !f_.joins_pairs;
    const Index j = (is_halved ? 2 * p.j : p.j) - (f_.is_cropped ? sizes_.first_kept : Index(0));
    if (f_.out_packing != Packing::pairs) {
      return store(j, f_.is_cropped, [&] {
        return finished_at(p.line, j,
                           f_.out_packing == Packing::whole ? z.scalars() : Scalars{z.re.ref});
      });
    }
    const auto both = [&](const Index& first) {
      return detail::joined(
          {finished_at(p.line, first, {z.re.ref}), finished_at(p.line, first + 1, {z.im.ref})});
    };
    if (f_.joins_pairs) return store(j, f_.is_cropped, [&] { return both(2 * j); });
    in_pairs(f_.is_cropped, (j >= 0) & (j + 1 < sizes_.out_extent), [&](bool are_both_there) {
      // Loads between the two stores would keep them apart.
      const Scalars values = are_both_there ? both(j) : Scalars{};
      for (const int half : {0, 1}) {
        store(j + half, !are_both_there, [&] {
          return are_both_there ? converted(values, epilogue_.layout(), half * values.size() / 2)
                                : finished_at(p.line, j + half, {z.scalars()[half]});
        });
      }
    });
  }

  const Form& f_;
  const KernelSizes& sizes_;
  const Array &in_, &epilogue_, &out_;
};

void trace_pass(const Form& form, const KernelSizes& sizes, const Array& in,
                const std::vector<TracedStep>& before, const std::vector<TracedStep>& inside,
                const std::vector<TracedStep>& after, const Array& epilogue, const Array& out) {
  PassTracer(form, sizes, in, epilogue, out).trace(before, inside, after);
}

}  // namespace

void launch_pass(const ArrayCall& call, const detail::Shape& shape, const Form& form,
                 const HostSizes& sizes, const Pass& p) {
  launch(call, {"fft", shape}, trace_pass, CompileTime{form}, SizeArguments{sizes},
         In{with_whole_accesses(call, p.in.array)}, StepList{p.before, p.is_user_across},
         StepList{p.inside, p.is_user_across}, StepList{p.after, p.is_user_across},
         In{with_whole_accesses(call, p.epilogue)}, Out{with_whole_accesses(call, p.out.array)});
}

}  // namespace knap::library::fft
