// The part of `layout_of` that does not depend on the type.
#include <algorithm>

#include "ir/types.hpp"
#include "knap/detail/layout.hpp"

namespace knap::detail {

void add_unlisted(std::vector<Field>& fields, size_t first, int64_t offset, int64_t size,
                  int64_t alignment) {
  std::vector<Field> known(fields.begin() + static_cast<ptrdiff_t>(first), fields.end());
  std::ranges::sort(known, {}, &Field::offset);
  known.push_back({Scalar::none, offset + size});
  for (const Field& next : known) {
    while (offset < next.offset) {
      auto bytes = static_cast<int>(std::min<int64_t>(alignment, 8));
      while (offset % bytes != 0 || offset + bytes > next.offset) bytes /= 2;
      fields.push_back({ir::unsigned_of_size(bytes), offset, false});
      offset += bytes;
    }
    offset = std::max(offset, next.offset + ir::size_of(next.type));
  }
}

const Layout& make_layout(int64_t size, std::vector<Field> all_fields) {
  auto* listed = new Layout{size, all_fields};
  if (std::erase_if(listed->fields, [](const Field& each) { return !each.is_listed; }) > 0)
    listed->whole = new Layout{size, std::move(all_fields)};
  return *listed;
}

}  // namespace knap::detail
