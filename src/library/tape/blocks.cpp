#include "library/tape/blocks.hpp"

#include <bit>
#include <numeric>

#include "library/graph/nodes.hpp"
#include "library/values.hpp"
#include "runtime/devices/device_state.hpp"

namespace knap::library::tape {
namespace {

Pattern pattern_of(const Place& place) {
  const UntypedSpan& shape = place.shape;
  int64_t step = 0;
  for (int d = 0; d < shape.rank; ++d)
    step = std::gcd(step, shape.extents[d] > 1 ? shape.strides[d] : 0);
  const int64_t period = std::max<int64_t>(step, 1) * shape.element_size;
  return {place.layout, period, shape.byte_offset % period};
}

/// Whether `read` takes one of the floats in `range` as another type.
bool has_clashing_types(const Pattern& floats, const Pattern& read, Bytes range) {
  const auto wrapped = [](int64_t offset, int64_t period) {
    return (offset % period + period) % period;
  };
  const auto clashes = [&](int64_t offset, Scalar type, int64_t period) {
    return std::ranges::any_of(read.layout->fields, [&](const detail::Field& field) {
      const int64_t distance = read.phase + field.offset - offset;
      return field.type != type && (wrapped(distance, period) < ir::size_of(type) ||
                                    wrapped(-distance, period) < ir::size_of(field.type));
    });
  };
  for (const detail::Field& held : floats.layout->fields) {
    const int64_t first = floats.phase + held.offset;
    if (!ir::is_float(held.type) ||
        !clashes(first, held.type, std::gcd(floats.period, read.period)))
      continue;
    // The patterns meet somewhere, but perhaps only outside the range.
    const int64_t begin = range.begin - ir::size_of(held.type) + 1;
    for (int64_t at = begin + wrapped(first - begin, floats.period); at < range.end;
         at += floats.period) {
      if (clashes(at, held.type, read.period)) return true;
    }
  }
  return false;
}

int size_class(Bytes range) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(range.size())));
}

void copy_elements(StreamRef where, const UntypedSpan& from, const UntypedSpan& to,
                   const Layout& layout, SourceLocation here) {
  detail::CallOptions options(here);
  options.stream = where.stream;
  detail::copy_array(span_of(from, layout, false), span_of(to, layout), nullptr, options);
}

Contents copy_of(StreamRef where, const Block& block, const Contents& contents,
                 SourceLocation here) {
  if (!contents.sparse) {
    Contents copy = Contents::allocate(where, block, contents.range, here);
    contents.copy_to(where, copy, here);
    detail::published(copy.bytes_at(copy.range));
    return copy;
  }
  const auto& [shape, layout] = contents.sparse.value();
  const UntypedSpan packed = detail::allocate(where, layout->size, shape.shape(), false, here);
  copy_elements(where, contents.span_at(shape), packed, *layout, here);
  detail::published(packed);
  return {.memory = nullptr, .range = contents.range, .packed = packed};
}

}  // namespace

Bytes Place::bytes() const {
  const auto [begin, end] = shape.bytes();
  return {begin, end};
}

bool Place::is_dense() const {
  return shape.size() * shape.element_size == bytes().size() && !overlaps_itself();
}

bool Place::overlaps_itself() const {
  std::vector<std::pair<int64_t, int64_t>> steps;
  for (int d = 0; d < shape.rank; ++d) {
    if (shape.extents[d] > 1) steps.emplace_back(std::abs(shape.strides[d]), shape.extents[d]);
  }
  std::ranges::sort(steps);
  int64_t farthest = 0;
  for (const auto& [stride, extent] : steps) {
    if (stride <= farthest) return true;
    farthest += stride * (extent - 1);
  }
  return false;
}

Contents Contents::allocate(StreamRef where, const Block& block, Bytes range, SourceLocation here) {
  const auto lead = static_cast<int64_t>((block.address + range.begin) % ir::wide_bytes);
  return {detail::allocate_scratch(where, 1, lead + range.size(), here).memory, lead - range.begin,
          range};
}

UntypedSpan Contents::span_at(UntypedSpan shape) const {
  shape.memory = memory;
  shape.byte_offset += origin;
  return shape;
}

UntypedSpan Contents::bytes_at(Bytes part) const {
  return span_at({.memory = nullptr, .byte_offset = part.begin, .extents = {part.size()}});
}

void Contents::copy_to(StreamRef where, const Contents& other, SourceLocation here) const {
  const Bytes both = range.common(other.range);
  if (both.size() > 0) detail::copy_bytes(where, bytes_at(both), other.bytes_at(both), here);
}

UntypedSpan restored(StreamRef where, const Contents& contents, const Place& place,
                     SourceLocation here) {
  if (contents.memory != nullptr) return contents.span_at(place.shape);
  UntypedSpan span =
      Contents::allocate(where, *place.block, contents.range, here).span_at(place.shape);
  copy_elements(where, contents.packed, span, *place.layout, here);
  return span;
}

std::shared_ptr<Contents> Block::keep(Bytes range) {
  return keep(Contents{memory.lock(), 0, range});
}

// Keeping the whole range of each column of a matrix would take quadratic memory.
std::shared_ptr<Contents> Block::keep(const Place& place) {
  Contents wanted{memory.lock(), 0, place.bytes()};
  if (place.shape.size() * place.shape.element_size * 8 < wanted.range.size() &&
      !place.overlaps_itself())
    wanted.sparse.emplace(place.shape, place.layout);
  return keep(std::move(wanted));
}

std::shared_ptr<Contents> Block::keep(Contents wanted) {
  auto& alike = kept_[size_class(wanted.range)];
  for (auto [each, end] = alike.equal_range(wanted.range); each != end; ++each) {
    std::shared_ptr<Contents> known = each->second.lock();
    if (known != nullptr && known->sparse == wanted.sparse) return known;
  }
  auto contents = std::make_shared<Contents>(std::move(wanted));
  alike.emplace(contents->range, contents);
  return contents;
}

void Block::save(StreamRef where, Bytes range, SourceLocation here) {
  for (auto& [bits, alike] : kept_) {
    for (auto each = alike.lower_bound({range.begin - (int64_t{1} << bits), 0});
         each != alike.end() && each->first.begin < range.end;) {
      const std::shared_ptr<Contents> contents = each->second.lock();
      if (contents != nullptr && !each->first.overlaps(range)) {
        ++each;
        continue;
      }
      if (contents != nullptr) *contents = copy_of(where, *this, *contents, here);
      each = alike.erase(each);
    }
  }
}

bool Block::is_exposed() const {
  const std::shared_ptr<detail::Allocation> held = memory.lock();
  return held != nullptr && (held->foreign != nullptr || held->is_lent);
}

void Block::activate(const Place& place) {
  active.fill(place.bytes(), pattern_of(place));
  reach = reach.hull(place.bytes());
}

bool is_active(const Place& place) {
  return place.block != nullptr && has_floats(*place.layout) &&
         place.block->active.overlaps(place.bytes());
}

bool reinterprets_active(const Place& place) {
  return place.block != nullptr &&
         std::ranges::any_of(place.block->active.near(place.bytes()), [&](const auto& part) {
           // A whole element that moves takes its unlisted bytes along, as integers.
           Pattern read = pattern_of(place);
           if (read.layout->whole != nullptr) read.layout = read.layout->whole;
           return part.label.layout != place.layout &&
                  has_clashing_types(part.label, read, part.bytes.common(place.bytes()));
         });
}

const std::shared_ptr<Block>& Blocks::block_of(const std::shared_ptr<detail::Allocation>& memory,
                                               SourceLocation here) {
  const uint64_t end = memory->address + memory->bytes;
  for (auto each = blocks_.upper_bound(memory->address);
       each != blocks_.end() && each->second->address < end; each = blocks_.erase(each)) {
    const Block& known = *each->second;
    if (known.memory.expired()) continue;
    if (known.address <= memory->address && end <= each->first) return each->second;
    ir::fail(here,
             "the tape has already seen a part of this memory through another wrapper; wrap the "
             "whole once, and pass slices of that");
  }
  const auto block = std::make_shared<Block>();
  block->memory = memory;
  if (memory->foreign != nullptr) block->wrapper = memory;
  block->address = memory->address;
  block->size = memory->bytes;

  return blocks_[end] = block;
}

// A recording may hand out the same allocation again.
void Blocks::note_allocation(const UntypedSpan& span) {
  if (span.size() == 0) return;
  blocks_.erase(span.memory->address + span.memory->bytes);
  block_of(span.memory, span.memory->made)->birth = ++births_;
}

Place Blocks::place_of(const UntypedSpan& span, const Layout& layout, SourceLocation here) {
  Place place{nullptr, span, &layout};
  place.shape.memory = nullptr;
  has_seen_empty_array_ = has_seen_empty_array_ || span.size() == 0;
  if (span.size() == 0) return place;
  place.block = block_of(span.memory, here);
  place.shape.byte_offset += static_cast<int64_t>(span.memory->address - place.block->address);
  return place;
}

}  // namespace knap::library::tape
