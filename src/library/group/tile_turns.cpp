#include "library/group/tile_turns.hpp"

#include "library/group/collectives.hpp"
#include "library/policies/policies.hpp"

namespace knap::library {
namespace {

/// The words start as zeros. After these, each tile has one that says whether it has given up.
enum TurnWord : uint8_t { next_ticket, has_any_given_up, first_of_tiles };

}  // namespace

// Once a tile has given up, the second launch is needed anyway, so the others poll only briefly.
TileTurn::TileTurn(const std::optional<Array>& words) : words_(words), tile_(group_id()) {
  if (!words) return;
  const auto word = [&](const Index& i) -> Var<uint32_t>& { return words->at<uint32_t>(i); };
  Var<Vec2i> turn;
  if_(flat_local_id() == 0, [&] {
    const Index ticket = cast<int64_t>(atomic_add(word(int{next_ticket}), 1U));
    if_(ticket < group_count(), [&] {
      turn.x = cast<int>(ticket);
      turn.y = select(atomic_load(word(int{has_any_given_up})) == 0U, most_polls(target()), 2);
    }).else_([&] {
      turn.x = cast<int>(ticket - group_count());
      turn.y = select(atomic_load(word(int{first_of_tiles} + turn.x)) == 0U, 0, INT32_MAX);
    });
  });
  const Scalars shared = broadcast_where(detail::scalars_of(turn), flat_local_id() == 0);
  tile_ = cast<int64_t>(as<int>(shared[0]));
  polls_left_ = as<int>(shared[1]);
  if_(as<int>(shared[1]) == 0, [] { return_(); });
}

Var<bool> TileTurn::may_poll(const Var<bool>& must) const {
  if (!is_bounded()) return must;
  polls_left_ -= cast<int>(must);
  return must & !is_tired();
}

void TileTurn::unless_tired(const std::function<void()>& use) const {
  if (!is_bounded()) return use();
  if_(!is_tired(), use);
}

void TileTurn::give_up() const {
  if (!words_) return;
  atomic_store(words_->at<uint32_t>(int{has_any_given_up}), 1U);
  atomic_store(words_->at<uint32_t>(int{first_of_tiles} + tile_), 1U);
}

void launch_turns(const ArrayCall& call, int64_t tiles,
                  const std::function<void(const HostTileTurns&)>& launch) {
  if (groups_may_wait(call.target())) return launch({});
  const HostTileTurns turns{
      call.allocate(detail::layout_of<uint32_t>(), first_of_tiles + tiles, true)};
  launch(turns);
  if (tiles > 1) launch(turns);
}

}  // namespace knap::library
