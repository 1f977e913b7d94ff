// Prints arrays as NumPy does: in brackets, in columns, and with the middle left out if they are
// long.
#include <algorithm>
#include <cstring>
#include <sstream>

#include "ir/errors.hpp"
#include "ir/semantics.hpp"
#include "knap/buffer.hpp"

namespace knap::detail {
namespace {

constexpr int64_t longest_in_full = 1000;
constexpr int64_t kept_at_each_end = 3;
constexpr size_t line_width = 75;
constexpr int64_t gap = -1;

class ArrayPrinter {
 public:
  ArrayPrinter(std::ostream& out, const PrintedArray& array)
      : out_(out), array_(array), span_(array.span) {
    for (int d = 0; d < span_.rank; ++d) {
      const int64_t extent = span_.extents[d];
      const bool is_cut = span_.size() > longest_in_full && extent > 2 * kept_at_each_end;
      for (int64_t i = 0; i < extent && span_.size() > 0; ++i) {
        const bool is_gap = is_cut && i == kept_at_each_end;
        shown_[d].push_back(is_gap ? gap : i);
        if (is_gap) i = extent - kept_at_each_end - 1;
      }
    }
    read_elements();
    for (const std::string& each : texts_) width_ = std::max(width_, each.size());
  }

  void print(int d = 0) {
    const auto indent = static_cast<size_t>(d) + 1;
    const bool is_last = d == span_.rank - 1;
    size_t column = indent;
    out_ << '[';
    for (const int64_t& i : shown_[d]) {
      const size_t width = i == gap ? 3 : width_;
      if (&i != shown_[d].data() && is_last && column + width + span_.rank < line_width) {
        out_ << ' ';
        ++column;
      } else if (&i != shown_[d].data()) {
        out_ << std::string(std::max(1, span_.rank - 1 - d), '\n') << std::string(indent, ' ');
        column = indent;
      }
      column += width;
      if (i != gap && !is_last) {
        print(d + 1);
      } else {
        out_ << fmt::format("{:>{}}", i == gap ? "..." : texts_[next_++], width);
      }
    }
    out_ << ']';
  }

 private:
  void read_elements() {
    const int64_t size = array_.layout->size;
    // Single elements are downloaded with no kernel, even from a span with gaps.
    const std::vector<int64_t> shown = shown_elements();
    const bool is_piecemeal = array_.host == nullptr && span_.size() > longest_in_full &&
                              std::ssize(shown) <= longest_in_full;
    std::vector<std::byte> bytes(is_piecemeal ? size : size * span_.size());
    if (array_.host != nullptr) std::memcpy(bytes.data(), array_.host, bytes.size());
    if (array_.host == nullptr && !is_piecemeal)
      download(span_, *array_.layout, bytes.data(), array_.here);
    for (const int64_t flat : shown) {
      if (is_piecemeal)
        download(span_.element(flat, array_.here), *array_.layout, bytes.data(), array_.here);
      texts_.push_back(text_of(&bytes[is_piecemeal ? 0 : flat * size]));
    }
  }

  /// Their positions in row-major order.
  std::vector<int64_t> shown_elements() const {
    std::vector<int64_t> positions{0};
    for (int d = 0; d < span_.rank; ++d) {
      for (const int64_t outer : std::exchange(positions, {})) {
        for (const int64_t i : shown_[d]) {
          if (i != gap) positions.push_back(outer * span_.extents[d] + i);
        }
      }
    }
    return positions;
  }

  /// Numbers take the stream's own format.
  std::string text_of(const std::byte* element) const {
    const std::vector<Field>& fields = array_.layout->fields;
    std::ostringstream text;
    text.copyfmt(out_);
    text.width(0);
    for (const Field& field : fields) {
      const auto write = [&]<class T>(T value) {
        std::memcpy(&value, element + field.offset, sizeof(T));
        text << (&field == fields.data() ? "" : ", ");
        if constexpr (HalfFloat<T>) {
          text << static_cast<float>(value);
        } else if (field.type == Scalar::boolean) {
          text << (value != 0);
        } else {
          text << +value;
        }
      };
      if (field.type == Scalar::f16) {
        write(float16{});
      } else if (field.type == Scalar::bf16) {
        write(bfloat16{});
      } else {
        ir::with_type(ir::stored(field.type), write);
      }
    }
    return fields.size() == 1 ? text.str() : "(" + text.str() + ")";
  }

  std::ostream& out_;
  const PrintedArray& array_;
  const UntypedSpan& span_;
  /// For each dimension, the indices to show, with `gap` in place of the others.
  std::array<std::vector<int64_t>, max_rank> shown_;
  std::vector<std::string> texts_;
  size_t next_ = 0;
  size_t width_ = 0;
};

}  // namespace
}  // namespace knap::detail

std::ostream& knap::operator<<(std::ostream& out, const detail::PrintedArray& array) {
  detail::ArrayPrinter printer(out, array);
  out.width(0);
  printer.print();
  return out;
}
