// Sets of byte ranges.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <variant>
#include <vector>

namespace knap::library::tape {

struct Bytes {
  int64_t size() const { return end - begin; }
  bool overlaps(Bytes other) const { return begin < other.end && other.begin < end; }
  Bytes hull(Bytes other) const {
    return size() == 0 ? other : Bytes{std::min(begin, other.begin), std::max(end, other.end)};
  }
  Bytes common(Bytes other) const {
    return {std::max(begin, other.begin), std::min(end, other.end)};
  }
  auto operator<=>(const Bytes&) const = default;

  int64_t begin = 0;
  int64_t end = 0;
};

/// Each byte in the set has a label.
template <class Label = std::monostate>
class Ranges {
 public:
  struct Part {
    Bytes bytes;
    Label label;
  };

  bool is_empty() const { return parts_.empty(); }
  bool overlaps(Bytes bytes) const {
    const auto first = parts_.upper_bound(bytes.begin);
    return first != parts_.end() && first->second.bytes.overlaps(bytes);
  }

  /// The parts that overlap `bytes`, whole.
  std::vector<Part> near(Bytes bytes) const {
    std::vector<Part> found;
    for (auto each = parts_.upper_bound(bytes.begin);
         each != parts_.end() && each->second.bytes.overlaps(bytes); ++each)
      found.push_back(each->second);
    return found;
  }

  /// Adds what is missing of `bytes`, and returns that.
  std::vector<Bytes> fill(Bytes bytes, const Label& label = {}) {
    const std::vector<Bytes> missing = gaps(bytes);
    for (Bytes whole : missing) {
      for (const Part& each : near({whole.begin - 1, whole.end + 1})) {
        if (each.label != label) continue;
        whole = whole.hull(each.bytes);
        parts_.erase(each.bytes.end);
      }
      add({whole, label});
    }
    return missing;
  }

  std::vector<Bytes> gaps(Bytes bytes) const {
    std::vector<Bytes> missing;
    for (const Part& each : near(bytes)) {
      if (bytes.begin < each.bytes.begin) missing.push_back({bytes.begin, each.bytes.begin});
      bytes.begin = each.bytes.end;
    }
    if (bytes.size() > 0) missing.push_back(bytes);
    return missing;
  }

  void erase(Bytes bytes) {
    for (const Part& each : near(bytes)) {
      parts_.erase(each.bytes.end);
      add({{each.bytes.begin, bytes.begin}, each.label});
      add({{bytes.end, each.bytes.end}, each.label});
    }
  }

 private:
  void add(const Part& part) {
    if (part.bytes.size() > 0) parts_.emplace(part.bytes.end, part);
  }

  /// By their ends.
  std::map<int64_t, Part> parts_;
};

}  // namespace knap::library::tape
