#include "support/ir_parser.hpp"

#include <iomanip>
#include <map>
#include <sstream>

#include "ir/print.hpp"

namespace knap::test {
namespace {

/// The enumerator among the first `count` that has this name.
template <class Enum>
std::optional<Enum> find_named(std::string_view name, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    if (ir::name_of(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <class Enum>
constexpr size_t count_of() {
  if (std::same_as<Enum, ir::Opcode>) return ir::opcode_table.size();
  if (std::same_as<Enum, ir::Scalar>) return ir::scalar_table.size();
  if (std::same_as<Enum, ir::ScalarOp>) return ir::scalar_op_table.size();
  if (std::same_as<Enum, ir::Intrinsic>) return ir::intrinsic_table.size();
  if (std::same_as<Enum, ir::Atomic>) return ir::atomic_table.size();
  if (std::same_as<Enum, ir::TileOp>) return ir::tile_op_table.size();
  if (std::same_as<Enum, ir::Role>) return 10;
  if (std::same_as<Enum, std::memory_order>) return 6;
  return std::same_as<Enum, Scope> ? 3 : 4;
}

template <class T>
T value_of(const std::string& text) {
  if constexpr (std::same_as<T, bool>) {
    return true;  // a flag is written only if it is set
  } else if constexpr (std::is_enum_v<T>) {
    if (const std::optional<T> found = find_named<T>(text, count_of<T>())) return *found;
    throw Error("unknown name in IR: " + text);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(std::stod(text));
  } else {
    return static_cast<T>(std::stoull(text));
  }
}

class Parser {
 public:
  ir::Module parse(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
      words_ = std::istringstream(line);
      const std::string first = word();
      if (first == "kernel" || first == "function") {
        function(first);
      } else if (first == "takes") {
        parameter();
      } else if (!first.empty()) {
        operation(first);
      }
    }
    return std::move(module_);
  }

 private:
  bool is_next(char c) { return (words_ >> std::ws).peek() == c; }
  std::string word() {
    std::string text;
    words_ >> text;
    return text;
  }
  ir::Text quoted() {
    std::string text;
    words_ >> std::quoted(text);
    return module_.add_text(text);
  }
  /// Splits `key=value` or `key.value`.
  static std::pair<std::string, std::string> split(const std::string& text, char separator) {
    const size_t at = text.find(separator);
    return {text.substr(0, at), at == std::string::npos ? "" : text.substr(at + 1)};
  }

  void function(const std::string& kind) {
    if (kind == "function") word();
    ir::Function& made = module_.functions.emplace_back();
    made.name = quoted();
    labels_.clear();
    for (std::string each; !(each = word()).empty();) {
      made.always_inline = made.always_inline || each == "always_inline";
      if (each != "always_inline" && each != "->")
        made.results.push_back(value_of<ir::Scalar>(each));
    }
  }

  void parameter() {
    ir::Parameter p{.role = value_of<ir::Role>(word()), .type = value_of<ir::Scalar>(word())};
    while (!is_next('"') && !words_.eof()) {
      const auto [key, text] = split(word(), '=');
      const auto set = [&, &key = key, &text = text]<class T>(std::string_view name, T& field) {
        if (key == name) field = value_of<T>(text);
      };
      set("space", p.space);
      set("writable", p.writable);
      set("is_staging", p.is_staging);
      set("word", p.word);
      set("element_size", p.element_size);
      set("lowest", p.lowest);
      set("highest", p.highest);
    }
    if (is_next('"')) p.name = quoted();
    module_.kernel().parameters.push_back(p);
  }

  /// Reads `%label: type =` if it is there, and returns the word after it.
  std::string result(std::string first, ir::Op& op) {
    if (first[0] != '%') return first;
    labels_[split(first, ':').first] = module_.kernel().size();
    for (std::string each; (each = word()) != "=";) {
      if (each == "global" || each == "shared" || each == "local") {
        op.space = value_of<ir::Space>(each);
      } else {
        op.type = value_of<ir::Scalar>(split(each, '[').first);
      }
    }
    return word();
  }

  void opcode(const std::string& text, ir::Op& op) {
    if (std::isalpha(text[0]) == 0) {
      op.bits = ir::with_type(op.type, [&]<class T>(T) {
        return std::same_as<T, bool> ? uint64_t{text != "0"} : ir::to_bits(value_of<T>(text));
      });
    } else if (const auto scalar = find_named<ir::ScalarOp>(text, count_of<ir::ScalarOp>())) {
      op.code = ir::Opcode::compute;
      op.operation = *scalar;
    } else {
      const auto [name, kind] = split(text, '.');
      op.code = value_of<ir::Opcode>(name);
      if (name == "atomic") op.atomic = value_of<ir::Atomic>(kind);
      if (name == "shuffle") op.shuffle = value_of<ir::Shuffle>(kind);
      if (name == "tile") op.index = static_cast<uint32_t>(value_of<ir::TileOp>(kind));
      if (name == "intrinsic") op.index = static_cast<uint32_t>(value_of<ir::Intrinsic>(kind));
      if (info_of(op.code).immediate == ir::Immediate::text) op.index = quoted();
    }
  }

  void operation(const std::string& first) {
    ir::Op op;
    opcode(result(first, op), op);
    while (!is_next('"') && !words_.eof()) {
      const std::string each = word();
      if (each[0] == '%') {
        op.args.push_back(labels_.at(each));
      } else if (each == "where") {
        op.guard = labels_.at(word());
      } else if (each[0] == '@' || std::isdigit(each[0]) != 0) {
        op.index = value_of<uint32_t>(each.substr(each[0] == '@' ? 1 : 0));
      } else {
        const auto [key, text] = split(each, '=');
        bool is_known = false;
        ir::for_each_attribute(
            [&, &key = key, &text = text]<class T>(std::string_view name, ir::Fingerprinted,
                                                   T& field) {
              if (name == key) field = value_of<T>(text);
              is_known = is_known || name == key;
            },
            op);
        if (!is_known) throw Error("unknown attribute in IR: " + each);
      }
    }
    if (is_next('"')) op.name = quoted();
    module_.kernel().append(std::move(op));
  }

  ir::Module module_;
  std::istringstream words_;
  std::map<std::string, ir::Value> labels_;
};

}  // namespace

ir::Module parse_ir(const std::string& text) { return Parser().parse(text); }

}  // namespace knap::test
