// The geometry of spans.
#include "knap/detail/untyped_span.hpp"

#include <algorithm>

#include "ir/errors.hpp"
#include "ir/types.hpp"
#include "runtime/memory/memory.hpp"

namespace knap::detail {
namespace {

std::string to_string(const Sizes& sizes, int rank) {
  return fmt::to_string(fmt::join(sizes.begin(), sizes.begin() + rank, " x "));
}

}  // namespace

int64_t UntypedSpan::extent(int dimension, SourceLocation here) const {
  if (dimension < 0 || dimension >= rank)
    ir::fail(here, "there is no dimension {} in an array of rank {}", dimension, rank);
  return extents[dimension];
}

UntypedSpan UntypedSpan::slice(int64_t begin, int64_t end, int64_t step,
                               SourceLocation here) const {
  if (step == 0) ir::fail(here, "the step of a slice is 0");
  const int64_t n = extents[0];
  const bool in_range =
      step > 0 ? 0 <= begin && begin <= end && end <= n : -1 <= end && end <= begin && begin < n;
  if (!in_range) {
    ir::fail(here, "the slice from {} to {} by {} is out of range for an extent of {}", begin, end,
             step, n);
  }
  UntypedSpan part = *this;
  part.extents[0] = begin == end ? 0 : (end - begin - (step > 0 ? 1 : -1)) / step + 1;
  if (part.extents[0] > 0) part.byte_offset += begin * strides[0] * element_size;
  if (part.extents[0] > 1) part.strides[0] *= step;
  return part;
}

UntypedSpan UntypedSpan::reversed() const { return slice(extents[0] - 1, -1, -1, {}); }

UntypedSpan UntypedSpan::transposed() const {
  UntypedSpan turned = *this;
  std::reverse(turned.extents.begin(), turned.extents.begin() + rank);
  std::reverse(turned.strides.begin(), turned.strides.begin() + rank);
  return turned;
}

void check_permutation(std::span<const int64_t> order, SourceLocation here) {
  for (int64_t d = 0; d < std::ssize(order); ++d) {
    if (std::ranges::count(order, d) == 1) continue;
    ir::fail(here, "permuted is given ({}), and needs each of the dimensions 0 to {} once",
             fmt::join(order, ", "), order.size() - 1);
  }
}

UntypedSpan UntypedSpan::permuted(std::span<const int64_t> order, SourceLocation here) const {
  check_permutation(order, here);
  UntypedSpan turned = *this;
  for (int d = 0; d < rank; ++d) {
    turned.extents[d] = extents[order[d]];
    turned.strides[d] = strides[order[d]];
  }
  return turned;
}

std::optional<int64_t> UntypedSpan::spacing() const {
  std::optional<int64_t> innermost;
  int64_t count = 1;
  for (int d = rank - 1; d >= 0 && size() > 0; --d) {
    if (extents[d] == 1) continue;
    if (!innermost) innermost = strides[d];
    if (strides[d] != *innermost * count) return std::nullopt;
    count *= extents[d];
  }
  return innermost.value_or(1);
}

std::pair<int64_t, int64_t> UntypedSpan::bytes() const {
  std::pair<int64_t, int64_t> ends{0, 1};
  for (int d = 0; d < rank; ++d)
    (strides[d] < 0 ? ends.first : ends.second) += strides[d] * (extents[d] - 1);
  return {byte_offset + ends.first * element_size, byte_offset + ends.second * element_size};
}

UntypedSpan UntypedSpan::reshape(Extents shape, SourceLocation here) const {
  int64_t reach = 1;  // the element count, counting an extent of 0 as 1
  bool is_valid = true;
  for (const int64_t each : shape.sizes) {
    is_valid =
        is_valid && each >= 0 && !__builtin_mul_overflow(reach, std::max<int64_t>(each, 1), &reach);
  }
  if (!is_valid || shape.sizes.product() != size()) {
    ir::fail(here, "an array of {} cannot be reshaped to {}", to_string(extents, rank),
             to_string(shape.sizes, shape.rank));
  }
  const std::optional<int64_t> apart = spacing();
  if (!apart) {
    ir::fail(here,
             "reshape needs evenly spaced elements, and this span's are not; reshape before taking "
             "a tile or transposing");
  }
  UntypedSpan shaped{memory, element_size, shape.rank, byte_offset, shape.sizes};
  int64_t stride = *apart;
  for (int d = shape.rank - 1; d >= 0; --d) {
    shaped.strides[d] = stride;
    stride *= shape[d];
  }
  return shaped;
}

UntypedSpan UntypedSpan::fix(int dimension, int64_t index, SourceLocation here) const {
  if (index < 0 || index >= extents[dimension]) {
    ir::fail(here, "index {} is out of range in dimension {} of an array of {}", index, dimension,
             to_string(extents, rank));
  }
  UntypedSpan part = *this;
  part.byte_offset += index * strides[dimension] * element_size;
  std::shift_left(part.extents.begin() + dimension, part.extents.end(), 1);
  std::shift_left(part.strides.begin() + dimension, part.strides.end(), 1);
  part.extents.back() = part.strides.back() = 1;
  --part.rank;
  return part;
}

UntypedSpan UntypedSpan::tile(Extents origin, Extents shape, SourceLocation here) const {
  if (origin.rank != rank || shape.rank != rank) {
    ir::fail(
        here,
        "a tile of an array of rank {0} takes {0} numbers for its origin and {0} for its extents",
        rank);
  }
  UntypedSpan part = *this;
  part.extents = shape.sizes;
  for (int d = 0; d < rank; ++d) {
    if (origin[d] < 0 || shape[d] < 0 || shape[d] > extents[d] - origin[d]) {
      ir::fail(here, "a tile of {} at ({}) is out of range for an array of {}",
               to_string(shape.sizes, rank),
               fmt::join(origin.sizes.begin(), origin.sizes.begin() + rank, ", "),
               to_string(extents, rank));
    }
    part.byte_offset += origin[d] * strides[d] * element_size;
  }
  return part;
}

UntypedSpan UntypedSpan::reinterpreted(const Layout& layout, SourceLocation here) const {
  UntypedSpan seen = *this;
  seen.element_size = layout.size;
  const auto rescale = [&](int64_t& count, std::string_view what) {
    if (count * element_size % layout.size != 0 && size() > 0) {
      ir::fail(here, "{} {} bytes, which is not a whole number of elements of {} bytes", what,
               std::abs(count) * element_size, layout.size);
    }
    count = count * element_size / layout.size;
  };
  if (const int last = rank - 1; layout.size != element_size) {
    if (strides[last] != 1 && extents[last] > 1 && size() > 0) {
      ir::fail(here,
               "elements of {} bytes cannot be seen as elements of {} unless the last dimension is "
               "contiguous; evaluate the span first",
               element_size, layout.size);
    }
    seen.strides[last] = 1;
    rescale(seen.extents[last], "the last dimension has");
    for (int d = 0; d < last; ++d) {
      if (extents[d] > 1) rescale(seen.strides[d], "a stride is");
    }
  }
  for (const Field& field : (layout.whole != nullptr ? *layout.whole : layout).fields) {
    if (const int bytes = ir::size_of(field.type); size() > 0 && address_of(*this) % bytes != 0)
      ir::fail(here, "the span does not start on a multiple of {} bytes, as a {} must", bytes,
               ir::name_of(field.type));
  }
  return seen;
}

UntypedSpan UntypedSpan::element(int64_t flat, SourceLocation here) const {
  if (flat < 0 || flat >= size())
    ir::fail(here, "index {} is out of range for an array of {} elements", flat, size());
  UntypedSpan one{memory, element_size, 1, byte_offset, {1}};
  for (int d = rank - 1; d >= 0; --d) {
    one.byte_offset += flat % extents[d] * strides[d] * element_size;
    flat /= extents[d];
  }
  return one;
}

}  // namespace knap::detail
