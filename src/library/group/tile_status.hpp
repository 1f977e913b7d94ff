// How groups pass values to other groups of the same launch.
#pragma once

#include "library/graph/kernel_plan.hpp"

namespace knap::library {

/// What a tile has published. The state is kept in the top bits of each status word, so the word
/// needs no memory ordering: state and value arrive together.
enum class TileState : uint8_t { empty, has_total, has_prefix };

inline uint32_t code_of(TileState state) { return static_cast<uint32_t>(state); }

/// A value of any type for each tile. It is cut into pieces, each in half of a word whose other
/// half holds the state and the launch's epoch. Words whose states agree belong to the same value.
///
/// Where a group may be starved halfway through publishing, a prefix must not overwrite the total,
/// and so has words of its own. Without 64-bit atomics, the words have 32 bits.
struct TileStatus {
  /// Padded to 32 bytes, because tiles that share 32 bytes slow each other's atomics.
  static int64_t words_per_tile(const Target& target, const Layout& value);

  void publish(const Index& tile, const Scalars& value, const Var<uint32_t>& state) const;
  /// Assigns to `value`, and returns the `TileState`. That is `empty` if the value is not whole
  /// yet.
  Var<uint32_t> read(const Index& tile, const Scalars& value) const;

  Array words;
  Index epoch;
};

/// The argument from which a kernel gets a `TileStatus`.
struct HostTileStatus {
  static HostTileStatus of(const ArrayCall& call, int64_t tiles, const Layout& value);

  std::function<TileStatus()> add_to(KernelPlan& plan) const {
    return [make_words = plan.add(Out{words}), make_epoch = plan.add(epoch)] {
      return TileStatus{make_words(), make_epoch()};
    };
  }

  HostArray words;
  int64_t epoch = 1;
};

}  // namespace knap::library
