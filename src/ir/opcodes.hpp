// The IR's opcodes, and the one table that declares what each is and does.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/table.hpp"

namespace knap::ir {

/// The forms that a module goes through, in order.
enum class Stage : uint8_t {
  traced,    ///< what the user's lambda recorded
  prepared,  ///< inlined and checked against the target; the `check` device runs this
  lowered,   ///< specialised for one variant, and ready to emit
};

enum class Opcode : uint8_t {
  // Pure operations. A comment lists the operands in parentheses, then the fields of `Op` in use.
  constant,   // `bits`
  parameter,  // number `index`; an array if `space` is set
  compute,    // `operation` on the operands
  intrinsic,  // `Intrinsic` number `index` on the operands
  lookup,     // (index): an entry of the table in text `index`, which has `bits` unsigned words. An
              // index that is out of range gives some entry.
  result,     // (op): result number `index` of a wide load, a call or raw text
  address,    // (array, index): for raw text
  bounds,     // (index, extent)...: whether all are in range; `index` pairs of the view first
  opaque_zero,    // a 0 that is opaque to the vendor's compiler; each `index` is an unrelated value
  views_overlap,  // whether a written argument of this launch may overlap another
  views_aligned,  // whether every argument of this launch allows wide accesses
  // Whether the kernel's view number `index` is regular; see `Variant::regular_views`.
  view_is_regular,
  launch_id,      // of the item in `Items`, of the group in `Groups`; dimension `index`
  launch_count,   // the launch's count in dimension `index`
  grid_id,        // the hardware's group id on axis `index`, x first; less than `bits`
  flat_local_id,  // this id and the next two are less than `bits`
  subgroup_id,
  lane,
  assume_uniform,  // (value)

  // Variables.
  slot,  // ([initial value])
  get,   // (slot)
  set,   // (slot, value)

  // Memory. An index counts scalars of the operation's own type from the start of the array.
  allocate,  // `bits` bytes in `space`, for elements of `index` bytes
  load,      // (array, index): loads `index` consecutive scalars if that field is above 1
  store,     // (array, index, values...)
  // (array, index, value): a store that may bypass the caches. Its array is global, and nothing
  // reads the element again before the launch ends.
  streaming_store,
  atomic,  // (array, index, operands...): `atomic`, `order`, `scope`

  // Collectives: communication between items.
  barrier,  // `scope`
  shuffle,  // (value, amount below the subgroup size): `shuffle`
  ballot,   // (condition)
  any,      // (condition)

  tile,  // `TileOp` number `index`

  call,  // (arguments...): function `index`
  raw,   // (arguments...): text `index`; bit k of `bits` says that argument k is assigned to

  // Reports, which lower_reports turns into accesses to the log.
  print,      // (values...): format text `index`; bit k of `bits` joins value k to the one before
  assertion,  // (condition, values...): text `index`, a format string if `implicit` is set
  probe,      // does nothing, but carries the bounds check of an index into a variable

  // Regions, each closed by `end`. An `else_` closes its `if_` and opens a region of its own.
  if_,    // (condition)
  else_,  //
  loop,   // repeats until a jump leaves it
  // (begin, end, step): yields the counter. The step is negative if `downward`. If `index` is above
  // 1, the loop is to be unrolled that many times.
  for_,
  each_subgroup,  // on a CPU, the part of a group's work between two barriers
  end,

  // Jumps.
  break_,
  continue_,
  return_,  // (results...)
};

enum class Category : uint8_t {
  // The first three are pure: the result depends only on the operands and on the item.
  value,       ///< may also be speculated: computed even where its result is not needed
  position,    ///< the item's position in its launch
  annotation,  ///< a fact for a later pass or for a driver's compiler
  variable,
  allocation,
  access,      ///< operand 0 is an array, and operand 1 an index into it
  collective,  ///< all items of a subgroup or group must execute it together
  tile,
  external,  ///< runs code that is not in this function
  report,
  region,
  region_end,
  jump,
};

/// What an opcode does besides giving a result. `for_each_effect` applies this to an operation.
enum class Effects : uint8_t {
  none,
  reads,          ///< the array in operand 0
  writes,         ///< the array in operand 0
  atomic,         ///< reads or writes operand 0, depending on the `Atomic`, and synchronises
  takes_address,  ///< lets the address of operand 0 escape to raw text
  synchronises,   ///< other items' writes may become visible
  reports,        ///< writes to the log
  tile,           ///< what the `TileOp`'s row says
  calls,          ///< whatever the callee does, unless the operation is marked `pure`
  anything,       ///< unless the operation is marked `pure`
};

/// What `Op::index` holds.
enum class Immediate : uint8_t { none, number, intrinsic, tile_op, function, text };

struct OpcodeInfo {
  // The constructor makes it a compile error to leave out a column.
  constexpr OpcodeInfo(std::string_view name, Category category, Effects effects,
                       Immediate immediate, Stage first_stage, Stage last_stage)
      : name(name),
        category(category),
        effects(effects),
        immediate(immediate),
        first_stage(first_stage),
        last_stage(last_stage) {}

  /// Fingerprints hash the name, so changing it would invalidate stored bundles.
  std::string_view name;
  Category category;
  Effects effects;
  Immediate immediate;
  /// The stages in which a module may contain the opcode.
  Stage first_stage;
  Stage last_stage;
};

constexpr std::optional<OpcodeInfo> describe_opcode(Opcode code) {
  using Row = OpcodeInfo;
  using C = Category;
  using E = Effects;
  using I = Immediate;
  using enum Stage;
  // clang-format off
  switch (code) {
    case Opcode::constant:        return Row("constant",       C::value,      E::none,          I::none,      traced,   lowered);
    case Opcode::parameter:       return Row("parameter",      C::value,      E::none,          I::number,    traced,   lowered);
    case Opcode::compute:         return Row("compute",        C::value,      E::none,          I::none,      traced,   lowered);
    case Opcode::intrinsic:       return Row("intrinsic",      C::value,      E::none,          I::intrinsic, traced,   lowered);
    case Opcode::lookup:          return Row("lookup",         C::value,      E::none,          I::text,      traced,   lowered);
    case Opcode::result:          return Row("result",         C::value,      E::none,          I::number,    traced,   lowered);
    case Opcode::address:         return Row("address",        C::annotation, E::takes_address, I::none,      traced,   lowered);
    case Opcode::bounds:          return Row("bounds",         C::annotation, E::none,          I::number,    traced,   prepared);
    case Opcode::opaque_zero:     return Row("opaque_zero",    C::annotation, E::none,          I::number,    prepared, lowered);
    case Opcode::views_overlap:   return Row("views_overlap",  C::annotation, E::none,          I::none,      prepared, prepared);
    case Opcode::views_aligned:   return Row("views_aligned",  C::annotation, E::none,          I::none,      traced,   prepared);
    case Opcode::view_is_regular: return Row("view_is_regular", C::annotation, E::none,         I::number,    traced,   prepared);
    case Opcode::launch_id:       return Row("launch_id",      C::position,   E::none,          I::number,    traced,   prepared);
    case Opcode::launch_count:    return Row("launch_count",   C::position,   E::none,          I::number,    traced,   prepared);
    case Opcode::grid_id:         return Row("grid_id",        C::position,   E::none,          I::number,    lowered,  lowered);
    case Opcode::flat_local_id:   return Row("flat_local_id",  C::position,   E::none,          I::none,      traced,   lowered);
    case Opcode::subgroup_id:     return Row("subgroup_id",    C::position,   E::none,          I::none,      traced,   lowered);
    case Opcode::lane:            return Row("lane",           C::position,   E::none,          I::none,      traced,   lowered);
    case Opcode::assume_uniform:  return Row("assume_uniform", C::annotation, E::none,          I::none,      traced,   lowered);
    case Opcode::slot:            return Row("slot",           C::variable,   E::none,          I::none,      traced,   lowered);
    case Opcode::get:             return Row("get",            C::variable,   E::none,          I::none,      traced,   lowered);
    case Opcode::set:             return Row("set",            C::variable,   E::none,          I::none,      traced,   lowered);
    case Opcode::allocate:        return Row("allocate",       C::allocation, E::none,          I::number,    traced,   lowered);
    case Opcode::load:            return Row("load",           C::access,     E::reads,         I::number,    traced,   lowered);
    case Opcode::store:           return Row("store",          C::access,     E::writes,        I::none,      traced,   lowered);
    case Opcode::streaming_store: return Row("streaming_store", C::access, E::writes, I::none, traced, lowered);
    case Opcode::atomic:          return Row("atomic",         C::access,     E::atomic,        I::none,      traced,   lowered);
    case Opcode::barrier:         return Row("barrier",        C::collective, E::synchronises,  I::none,      traced,   lowered);
    case Opcode::shuffle:         return Row("shuffle",        C::collective, E::none,          I::none,      traced,   lowered);
    case Opcode::ballot:          return Row("ballot",         C::collective, E::none,          I::none,      traced,   lowered);
    case Opcode::any:             return Row("any",            C::collective, E::none,          I::none,      traced,   lowered);
    case Opcode::tile:            return Row("tile",           C::tile,       E::tile,          I::tile_op,   traced,   lowered);
    case Opcode::call:            return Row("call",           C::external,   E::calls,         I::function,  traced,   lowered);
    case Opcode::raw:             return Row("raw",            C::external,   E::anything,      I::text,      traced,   lowered);
    case Opcode::print:           return Row("print",          C::report,     E::reports,       I::text,      traced,   prepared);
    case Opcode::assertion:       return Row("assertion",      C::report,     E::reports,       I::text,      traced,   prepared);
    case Opcode::probe:           return Row("probe",          C::report,     E::none,          I::none,      traced,   prepared);
    case Opcode::if_:             return Row("if",             C::region,     E::none,          I::none,      traced,   lowered);
    case Opcode::else_:           return Row("else",           C::region,     E::none,          I::none,      traced,   lowered);
    case Opcode::loop:            return Row("loop",           C::region,     E::none,          I::none,      traced,   lowered);
    case Opcode::for_:            return Row("for",            C::region,     E::none,          I::none,      traced,   lowered);
    case Opcode::each_subgroup:   return Row("each_subgroup",  C::region,     E::none,          I::none,      lowered,  lowered);
    case Opcode::end:             return Row("end",            C::region_end, E::none,          I::none,      traced,   lowered);
    case Opcode::break_:          return Row("break",          C::jump,       E::none,          I::none,      traced,   lowered);
    case Opcode::continue_:       return Row("continue",       C::jump,       E::none,          I::none,      traced,   lowered);
    case Opcode::return_:         return Row("return",         C::jump,       E::none,          I::none,      traced,   lowered);
  }
  // clang-format on
  return std::nullopt;
}

inline constexpr auto opcode_table = make_table<Opcode, describe_opcode>();

constexpr const OpcodeInfo& info_of(Opcode code) { return opcode_table[static_cast<size_t>(code)]; }
constexpr std::string_view name_of(Opcode code) { return info_of(code).name; }

constexpr std::string_view name_of(Stage stage) {
  switch (stage) {
    case Stage::traced: return "traced";
    case Stage::prepared: return "prepared";
    case Stage::lowered: break;
  }
  return "lowered";
}

}  // namespace knap::ir
