// Constant tables. Each scalar of the element type gets an IR table of its own, of unsigned words.
#include "trace/tables.hpp"

#include <cstring>

#include "knap/table.hpp"

namespace knap::detail {

using tracing::Recorder;

namespace {

/// A table may be compiled as source, and so slows every build of its kernel.
constexpr int64_t max_table_bytes = 256 << 10;

Scalar word_for(Scalar type) { return ir::size_of(type) == 8 ? Scalar::u64 : Scalar::u32; }

/// Returns the text that holds one field of every entry.
ir::Text column_of(Recorder& r, std::span<const std::byte> entries, int64_t entry_size,
                   const Field& field) {
  const auto word = static_cast<size_t>(ir::size_of(word_for(field.type)));
  std::string column(entries.size() / entry_size * word, '\0');
  for (size_t i = 0; i < column.size() / word; ++i)
    std::memcpy(&column[i * word], &entries[i * entry_size + field.offset],
                ir::size_of(field.type));
  return tracing::table_text(r, std::move(column));
}

}  // namespace

void table_index_out_of_range(int64_t index, int64_t size, SourceLocation here) {
  ir::fail(here, "index {} is out of range for a table of {}", index, size);
}

Scalars look_up(std::span<const std::byte> entries, const Layout& layout, ScalarRef index) {
  Recorder& r = Recorder::current();
  const int64_t count = std::ssize(entries) / layout.size;
  if (count == 0) r.fail("this table is empty");
  const ir::Value position = r.read(index, Scalar::i64);
  if (const std::optional<int64_t> known = r.known(position)) {
    if (*known < 0 || *known >= count) table_index_out_of_range(*known, count, r.kernel.location);
    return constants(layout, &entries[*known * layout.size]);
  }
  r.check_index(position, count);
  Scalars scalars;
  for (const Field& field : layout.fields) {
    const ir::Value word = r.add({.code = ir::Opcode::lookup,
                                  .type = word_for(field.type),
                                  .index = column_of(r, entries, layout.size, field),
                                  .bits = static_cast<uint64_t>(count),
                                  .args = {r.convert(position, Scalar::i32)}});
    const ScalarRef bits =
        r.new_variable(r.convert(word, ir::unsigned_of_size(ir::size_of(field.type))));
    scalars.push_back(reinterpret(bits, field.type));
  }
  return scalars;
}

}  // namespace knap::detail

knap::ir::Text knap::tracing::table_text(Recorder& r, std::string words) {
  std::vector<ir::Text>& tables = r.kernel.tables;
  int64_t total = std::ssize(words);
  for (const ir::Text each : tables) {
    if (r.kernel.module.texts[each] == words) return each;
    total += std::ssize(r.kernel.module.texts[each]);
  }
  if (total > detail::max_table_bytes) {
    r.fail(
        "this table brings the kernel's constant tables to {} bytes, but the limit is {}; upload "
        "it, and pass it as a View",
        total, detail::max_table_bytes);
  }
  return tables.emplace_back(r.kernel.module.add_text(std::move(words)));
}
