// What a tape knows about memory: which of it is active, and which old contents it must not lose.
#pragma once

#include "knap/device.hpp"
#include "library/tape/ranges.hpp"
#include "runtime/observer.hpp"

namespace knap::library::tape {

using detail::Layout;
using detail::SourceLocation;
using detail::StreamRef;
using detail::UntypedSpan;

struct Block;

/// A span, apart from the memory that holds it at some time. An empty one has no block.
struct Place {
  Bytes bytes() const;
  /// Whether it has every byte of its range.
  bool is_dense() const;
  bool overlaps_itself() const;
  bool overlaps(const Place& other) const {
    return block != nullptr && block == other.block && bytes().overlaps(other.bytes());
  }
  bool operator==(const Place&) const = default;

  std::shared_ptr<Block> block;
  /// Its offset is from the start of the block.
  UntypedSpan shape;
  const Layout* layout;
};

/// Memory that stands for a range of a block.
struct Contents {
  /// New memory, which is aligned as the block's is.
  static Contents allocate(StreamRef where, const Block& block, Bytes range, SourceLocation here);

  UntypedSpan span_at(UntypedSpan shape) const;
  UntypedSpan bytes_at(Bytes part) const;
  /// Copies the bytes that both have.
  void copy_to(StreamRef where, const Contents& other, SourceLocation here) const;

  std::shared_ptr<detail::Allocation> memory;
  /// Where the block would start in `memory`.
  int64_t origin = 0;
  Bytes range = {};
  /// If this is set, only the elements of this place are wanted, and they are a small part of the
  /// range.
  std::optional<std::pair<UntypedSpan, const Layout*>> sparse = {};
  /// A dense copy of those elements, in place of `memory`.
  UntypedSpan packed = {};
};

/// The span with this shape in the contents, which are unpacked if need be.
UntypedSpan restored(StreamRef where, const Contents& contents, const Place& place,
                     SourceLocation here);

/// Where the floats of active memory are, so that reading them as another type can be refused.
struct Pattern {
  bool operator==(const Pattern&) const = default;

  const Layout* layout;
  /// Each element's offset is `phase` plus a multiple of `period`.
  int64_t period;
  int64_t phase;
};

/// An allocation. It does not keep the memory alive.
struct Block {
  /// The contents of the range as they are now, for as long as the caller keeps the result.
  std::shared_ptr<Contents> keep(Bytes range);
  /// The same for the elements of a place, which must be read through `restored`.
  std::shared_ptr<Contents> keep(const Place& place);
  /// Copies whatever is kept in the range, since it is about to be overwritten.
  void save(StreamRef where, Bytes range, SourceLocation here);

  void activate(const Place& place);
  /// Whether another library could write or free the memory at any time.
  bool is_exposed() const;

  std::weak_ptr<detail::Allocation> memory;
  /// A wrapper of another library's memory may be made anew for each launch, so the first is kept.
  std::shared_ptr<detail::Allocation> wrapper;
  uint64_t address = 0;
  int64_t size = 0;
  /// How many blocks the tape had seen allocated, this one included. It is 0 for an older one.
  int64_t birth = 0;
  Ranges<Pattern> active;
  Ranges<> inputs;
  /// All that a gradient may touch.
  Bytes reach;
  std::shared_ptr<runtime::Watcher> watcher;

 private:
  std::shared_ptr<Contents> keep(Contents wanted);

  /// By the number of bits in the range's size, which bounds a search for overlaps.
  std::map<int, std::multimap<Bytes, std::weak_ptr<Contents>>> kept_;
};

/// Whether the place may have a float that depends on the tape's inputs.
bool is_active(const Place& place);
/// Whether it would read such a float as another type.
bool reinterprets_active(const Place& place);

class Blocks {
 public:
  void note_allocation(const UntypedSpan& span);
  Place place_of(const UntypedSpan& span, const Layout& layout, SourceLocation here);
  int64_t births() const { return births_; }
  /// How much depends on an input may then be nothing, for some data.
  bool has_seen_empty_array() const { return has_seen_empty_array_; }

 private:
  const std::shared_ptr<Block>& block_of(const std::shared_ptr<detail::Allocation>& memory,
                                         SourceLocation here);

  /// By the address of their ends.
  std::map<uint64_t, std::shared_ptr<Block>> blocks_;
  int64_t births_ = 0;
  bool has_seen_empty_array_ = false;
};

}  // namespace knap::library::tape
