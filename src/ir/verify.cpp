#include "ir/verify.hpp"

#include <algorithm>

#include "ir/print.hpp"
#include "ir/regions.hpp"
#include "ir/semantics.hpp"

namespace knap::ir {
namespace {

class Verifier {
 public:
  Verifier(const Module& module, size_t number, Stage next_stage)
      : module_(module),
        next_stage_(next_stage),
        number_(number),
        function_(module.functions[number]),
        regions_(function_) {}

  void run() {
    for (at_ = 0; at_ < function_.size(); ++at_) {
      const Op& op = function_[at_];
      for_each_input(op,
                     [&](Value input) { require(is_visible(input), "an operand is not visible"); });
      require(op.guard == no_value || holds(op.guard, Scalar::boolean), "the guard is not a bool");
      check_stage(op);
      check(op);
    }
  }

 private:
  void require(bool condition, std::string_view problem) const {
    if (condition) return;
    internal_error("{} in `{}` of {}", problem, to_string(module_, function_, at_),
                   module_.texts[function_.name]);
  }

  bool is_visible(Value input) const {
    if (input < 0 || input >= at_) return false;
    const Value region = function_[input].code == Opcode::for_ ? input : regions_.parent(input);
    return region == no_value || at_ < regions_.close(region);
  }

  bool holds(Value value, Scalar type) const {
    const Op& op = function_[value];
    return op.type == type && type != Scalar::none && !op.is_array() && op.code != Opcode::slot &&
           op.code != Opcode::store;
  }

  /// Requires exactly `count` operands from position `first` on, all scalars of `type`.
  void require_operands(const Op& op, size_t first, size_t count, Scalar type) const {
    require(op.args.size() == first + count, "the number of operands is wrong");
    for (size_t i = first; i < op.args.size(); ++i) {
      require(holds(op.args[i], type), "an operand has the wrong type");
    }
  }

  void check_stage(const Op& op) const {
    const auto lasts = [&](Stage first, Stage last) {
      return first <= next_stage_ && module_.stage <= last;
    };
    const auto require_only = [&](bool has_feature, Stage first, Stage last) {
      if (has_feature && !lasts(first, last))
        require(false, fmt::format("the {} stage has no such operation", name_of(module_.stage)));
    };
    require_only(true, info_of(op.code).first_stage, info_of(op.code).last_stage);
    const bool is_optional_barrier = op.code == Opcode::barrier && op.managed;
    require_only(is_half(op.type) || is_optional_barrier, Stage::traced, Stage::traced);
    require_only(trip_count_form_of(op).has_value(), Stage::traced, Stage::prepared);
    require_only(op.is(TileOp::expect_uniform) || op.is(TileOp::expect_unwritten), Stage::traced,
                 Stage::traced);
    require_only(op.is_wide(), Stage::lowered, Stage::lowered);
  }

  void check_compute(const Op& op) const {
    require(std::ssize(op.args) == operand_count(op.operation), "the number of operands is wrong");
    const Scalar from = function_[op.args[0]].type;
    if (op.operation == ScalarOp::select) {
      require(holds(op.args[0], Scalar::boolean), "the condition is not a bool");
      require_operands(op, 1, 2, op.type);
      return;
    }
    require_operands(op, 0, op.args.size(), from);
    require(is_defined(op.operation, from), "the operation does not exist for this type");
    if (op.operation == ScalarOp::bit_cast) {
      require(size_of(from) == size_of(op.type), "the sizes differ");
    } else if (op.operation != ScalarOp::convert) {
      require(op.type == (is_comparison(op.operation) ? Scalar::boolean : from),
              "the result has the wrong type");
    }
  }

  void check_access(const Op& op) const {
    require(op.args.size() >= 2 && function_[op.args[0]].is_array(), "there is no array");
    require(holds(op.args[1], Scalar::i64) || holds(op.args[1], Scalar::i32), "the index is wrong");
    require(op.type != Scalar::boolean, "memory holds no bools");
    size_t operands = 0;
    if (info_of(op.code).effects == Effects::writes)
      operands = std::max<size_t>(1, op.args.size() - 2);
    if (op.code == Opcode::atomic) operands = info_of(op.atomic).operand_count;
    require_operands(op, 2, operands, op.type);
  }

  void check_call(const Op& op) const {
    require(op.index < number_, "the function does not come before its caller");
    const std::vector<Parameter>& parameters = module_.functions[op.index].parameters;
    require(op.args.size() == parameters.size(), "the number of arguments is wrong");
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Op& argument = function_[op.args[i]];
      require(parameters[i].role == Role::array
                  ? argument.is_array() && argument.space == parameters[i].space
                  : holds(op.args[i], parameters[i].type),
              "an argument has the wrong type");
    }
  }

  void check_tile(const Op& op) const {
    require(op.index < tile_op_table.size(), "there is no such operation");
    const TileOpInfo& row = info_of(op.tile_op());
    if ((row.reads | row.writes) == 0) return;
    require(op.args.size() >= 2 && function_[op.args[0]].is_array() &&
                function_[op.args[0]].space == Space::shared && holds(op.args[1], Scalar::i32),
            "there is no place in shared memory");
  }

  void check(const Op& op) const {
    switch (op.code) {
      case Opcode::parameter:
        require(op.index < function_.parameters.size() &&
                    function_.parameters[op.index].type == op.type,
                "there is no such parameter");
        break;
      case Opcode::compute: check_compute(op); break;
      case Opcode::lookup:
        require_operands(op, 0, 1, Scalar::i32);
        require((op.type == Scalar::u32 || op.type == Scalar::u64) && op.bits > 0 &&
                    module_.texts[op.index].size() == op.bits * size_of(op.type),
                "the table is wrong");
        break;
      case Opcode::bounds: require_operands(op, 0, op.args.size() / 2 * 2, Scalar::i64); break;
      case Opcode::assume_uniform: require_operands(op, 0, 1, op.type); break;
      case Opcode::slot: require_operands(op, 0, op.args.empty() ? 0 : 1, op.type); break;
      case Opcode::get:
      case Opcode::set:
        require(!op.args.empty() && function_[op.args[0]].code == Opcode::slot, "there is no slot");
        require_operands(op, 1, op.code == Opcode::set ? 1 : 0, function_[op.args[0]].type);
        require(op.code == Opcode::set || op.type == function_[op.args[0]].type,
                "the types differ");
        break;
      case Opcode::address:
      case Opcode::load:
      case Opcode::streaming_store:
      case Opcode::store:
      case Opcode::atomic: check_access(op); break;
      case Opcode::shuffle:
        require_operands(op, 1, 1, Scalar::i32);
        require(holds(op.args[0], op.type) && size_of(op.type) >= 4, "the type is wrong");
        break;
      case Opcode::assertion:
        require(!op.args.empty() && holds(op.args[0], Scalar::boolean), "there is no condition");
        break;
      case Opcode::ballot:
      case Opcode::any:
      case Opcode::if_: require_operands(op, 0, 1, Scalar::boolean); break;
      case Opcode::call: check_call(op); break;
      case Opcode::tile: check_tile(op); break;
      case Opcode::else_:
        require(function_[regions_.opener(at_)].code == Opcode::if_ &&
                    regions_.close(regions_.opener(at_)) == at_,
                "there is no if");
        break;
      case Opcode::for_:
        require(is_integer(op.type) && size_of(op.type) >= 4, "the counter's type is wrong");
        if (trip_count_form_of(op)) {
          require_operands(op, 4, 4, op.type);
        } else {
          require_operands(op, 0, plain_for_operands, op.type);
        }
        break;
      case Opcode::return_:
        require(std::ranges::equal(op.args, function_.results,
                                   [&](Value value, Scalar type) { return holds(value, type); }),
                "the results are wrong");
        break;
      case Opcode::constant:
      case Opcode::intrinsic:
      case Opcode::result:
      case Opcode::opaque_zero:
      case Opcode::views_overlap:
      case Opcode::views_aligned:
      case Opcode::view_is_regular:
      case Opcode::launch_id:
      case Opcode::launch_count:
      case Opcode::grid_id:
      case Opcode::flat_local_id:
      case Opcode::subgroup_id:
      case Opcode::lane:
      case Opcode::allocate:
      case Opcode::barrier:
      case Opcode::raw:
      case Opcode::print:
      case Opcode::probe:
      case Opcode::loop:
      case Opcode::each_subgroup:
      case Opcode::end:
      case Opcode::break_:
      case Opcode::continue_: break;
    }
  }

  const Module& module_;
  Stage next_stage_;
  size_t number_;
  const Function& function_;
  Regions regions_;
  Value at_ = 0;
};

}  // namespace

void verify(const Module& module, std::optional<Stage> next_stage) {
  for (size_t number = 0; number < module.functions.size(); ++number)
    Verifier(module, number, next_stage.value_or(module.stage)).run();
}

}  // namespace knap::ir
