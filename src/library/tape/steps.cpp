#include "library/tape/steps.hpp"

#include <bit>
#include <ranges>

namespace knap::library::tape {
namespace {

/// Whether running the action again, and then reversing it, needs the contents.
bool reads_again(const Action& action, const Use& use) {
  return action.is_repeatable && (use.is_read || use.is_kept);
}

/// How many of `steps` go before the next checkpoint (Griewank, 1992). With `s` checkpoints and `t`
/// runs of each step, C(s + t, s) steps can be reversed.
size_t steps_before_checkpoint(size_t steps, int free) {
  if (free == 0) return steps - 1;
  const double s = free + 1, wanted = static_cast<double>(steps);
  double t = 0, reach = 1, fewer = 0, fewest = 0;
  while (reach < wanted) {
    t += 1;
    fewest = std::exchange(fewer, std::exchange(reach, reach * (s + t) / t));
  }
  return std::clamp<size_t>(static_cast<size_t>(std::max({fewest, wanted - (reach - fewer), 1.0})),
                            1, steps - 1);
}

}  // namespace

/// One backward pass over the steps.
class Rerun {
 public:
  /// The pieces that have been written and will be read. Memory that is shared is copied before it
  /// is written.
  using State = std::map<size_t, std::shared_ptr<const Contents>>;

  Rerun(const Steps& steps, Adjoints& adjoints)
      : steps_(steps), adjoints_(adjoints), where_(adjoints.where) {}

  /// `state` is that before step `begin`.
  void reverse(State state, size_t begin, size_t end, int free) {
    while (end - begin > 1) {
      const size_t middle = begin + steps_before_checkpoint(end - begin, free);
      State later = state;
      for (size_t i = steps_.starts_[begin]; i < steps_.starts_[middle]; ++i)
        run(later, steps_.done_[i], false);
      reverse(std::move(later), middle, end, free - 1);
      end = middle;
    }
    std::vector<Entry> entries;
    for (size_t i = steps_.starts_[begin]; i < steps_.starts_[end]; ++i) {
      const Steps::Done& done = steps_.done_[i];
      Entry entry = run(state, done, done.entry.action->is_reversed);
      if (entry.action->is_reversed) entries.push_back(std::move(entry));
    }
    state.clear();
    for (; !entries.empty(); entries.pop_back()) entries.back().reverse(adjoints_);
  }

 private:
  std::shared_ptr<const Contents> new_contents(size_t number) const {
    const Steps::Piece& piece = steps_.pieces_[number];
    return std::make_shared<Contents>(
        Contents::allocate(where_, *piece.block, piece.range, steps_.here));
  }

  const std::shared_ptr<const Contents>& contents_of(State& state, size_t number) const {
    std::shared_ptr<const Contents>& contents = state[number];
    if (contents != nullptr) return contents;
    const Steps::Piece& piece = steps_.pieces_[number];
    if (piece.first.size() == 1 && piece.first[0]->range == piece.range)
      return contents = piece.first[0];
    contents = new_contents(number);
    for (const auto& part : piece.first) part->copy_to(where_, *contents, steps_.here);
    return contents;
  }

  void make_writable(State& state, const Steps::PieceUse& use) const {
    const std::shared_ptr<const Contents>& known =
        use.is_needed_before ? contents_of(state, use.piece) : state[use.piece];
    if (known.use_count() == 1) return;
    std::shared_ptr<const Contents> own = new_contents(use.piece);
    if (use.is_needed_before) known->copy_to(where_, *own, steps_.here);
    state[use.piece] = std::move(own);
  }

  Entry run(State& state, const Steps::Done& done, bool will_be_reversed) const {
    const Action& action = *done.entry.action;
    Entry entry = done.entry;
    const auto each_use = [&](const auto& visit) {
      for (size_t i = 0; i < done.uses.size(); ++i) {
        if (done.uses[i].piece != SIZE_MAX) visit(i, action.uses[i], done.uses[i]);
      }
    };
    each_use([&](size_t i, const Use& use, const Steps::PieceUse& in) {
      if (use.is_kept && will_be_reversed && action.is_repeatable)
        entry.kept[i] = contents_of(state, in.piece);
    });
    each_use([&](size_t, const Use& use, const Steps::PieceUse& in) {
      if (!use.is_written || (!action.is_repeatable && !in.is_needed_after)) return;
      make_writable(state, in);
      if (!action.is_repeatable) in.result->copy_to(where_, *state[in.piece], steps_.here);
    });
    if (action.is_repeatable) {
      Spans spans;
      for (const Use& each : action.uses) spans.push_back(each.place.shape);
      each_use([&](size_t i, const Use& use, const Steps::PieceUse& in) {
        if (use.is_read || use.is_written)
          spans[i] = contents_of(state, in.piece)->span_at(spans[i]);
      });
      entry.log = action.run(where_, spans, will_be_reversed);
    }
    each_use([&](size_t, const Use&, const Steps::PieceUse& in) {
      if (!in.is_needed_after) state.erase(in.piece);
    });
    return entry;
  }

  const Steps& steps_;
  Adjoints& adjoints_;
  const StreamRef where_;
};

void Steps::prepare(const Action& action) {
  for (const bool only_replaces : {false, true}) {
    for (const Use& use : action.uses) {
      const bool is_read = reads_again(action, use);
      if (!(is_read || use.is_written) || (!is_read && use.is_replaced) != only_replaces) continue;
      Block& block = *use.place.block;
      Touched& touched = touched_[&block];
      for (const Bytes gap : touched.seen.fill(use.place.bytes())) {
        if (!only_replaces && block.birth <= births_) touched.first.push_back(block.keep(gap));
      }
    }
  }
}

void Steps::add(Entry entry) {
  const Action& action = *entry.action;
  Done& done = done_.emplace_back(Done{std::move(entry), {}});
  for (const Use& use : action.uses)
    done.uses.push_back({.result = use.is_written && !action.is_repeatable
                                       ? use.place.block->keep(use.place.bytes())
                                       : nullptr});
}

void Steps::end_step() {
  if (done_.size() > starts_.back()) starts_.push_back(done_.size());
}

void Steps::find_pieces() {
  std::vector<std::tuple<const Block*, Bytes, PieceUse*>> all;
  for (Done& done : done_) {
    for (size_t i = 0; const Use& use : done.entry.action->uses) {
      if (use.is_written || reads_again(*done.entry.action, use))
        all.emplace_back(use.place.block.get(), use.place.bytes(), &done.uses[i]);
      ++i;
    }
  }
  std::ranges::sort(all);
  for (const auto& [block, range, use] : all) {
    if (pieces_.empty() || pieces_.back().block != block || !pieces_.back().range.overlaps(range))
      pieces_.push_back({block, range});
    pieces_.back().range = pieces_.back().range.hull(range);
    use->piece = pieces_.size() - 1;
  }
  for (const auto& [block, touched] : std::exchange(touched_, {})) {
    for (const std::shared_ptr<const Contents>& part : touched.first) {
      const auto end_of = [](const Piece& each) { return std::pair(each.block, each.range.end); };
      std::ranges::upper_bound(pieces_, std::pair(block, part->range.begin), {}, end_of)
          ->first.push_back(part);
    }
  }
}

void Steps::find_needs() {
  std::vector<bool> is_needed(pieces_.size());
  for (Done& done : done_ | std::views::reverse) {
    const Action& action = *done.entry.action;
    const auto each_use = [&](const auto& visit) {
      for (size_t i = 0; i < done.uses.size(); ++i) {
        if (done.uses[i].piece != SIZE_MAX) visit(action.uses[i], done.uses[i]);
      }
    };
    each_use([&](const Use&, PieceUse& in) { in.is_needed_after = is_needed[in.piece]; });
    each_use([&](const Use& use, PieceUse& in) {
      if (use.is_written && use.is_replaced && use.place.bytes() == pieces_[in.piece].range)
        is_needed[in.piece] = false;
      if (!in.is_needed_after) in.result = nullptr;
    });
    each_use([&](const Use& use, const PieceUse& in) {
      if (reads_again(action, use)) is_needed[in.piece] = true;
    });
    each_use([&](const Use&, PieceUse& in) { in.is_needed_before = is_needed[in.piece]; });
  }
  for (size_t i = 0; i < pieces_.size(); ++i) {
    if (!is_needed[i]) pieces_[i].first.clear();
  }
}

void Steps::finish() {
  end_step();
  find_pieces();
  find_needs();
}

void Steps::reverse(Adjoints& adjoints, const Spans& /*kept*/, const UntypedSpan& /*log*/) const {
  const size_t count = starts_.size() - 1;
  if (count > 0)
    Rerun(*this, adjoints).reverse({}, 0, count, 2 * static_cast<int>(std::bit_width(count)));
}

}  // namespace knap::library::tape
