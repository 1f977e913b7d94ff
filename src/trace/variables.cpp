// Variables and the arithmetic on them.
#include <cstring>

#include "ir/evaluate.hpp"
#include "knap/detail/aggregate.hpp"
#include "trace/halves.hpp"
#include "trace/lambdas.hpp"
#include "trace/recorder.hpp"

namespace knap::detail {

using trace::PlaceState;
using trace::Recorder;

namespace {

/// A lambda that captures a `param` by value copies it before it is traced.
bool is_param_on_host(Place place) {
  return place.trace == trace::host_trace && Recorder::current_or_null() == nullptr;
}

/// Lets a variable's name reach the generated source even if it never needs a slot.
void name_value(Recorder& r, const PlaceState& variable) {
  ir::Op& op = r.function[variable.value];
  const bool nameable = op.code != ir::Code::constant && op.code != ir::Code::parameter;
  if (nameable && op.name == 0) op.name = variable.name;
}

/// If the options are evenly spaced elements of one array, the chosen one is an element too.
std::optional<Place> choose_element(Recorder& r, const Places& options, ir::Value index) {
  const PlaceState first = r.use(options[0]);
  if (first.kind != PlaceState::Kind::element || options.size() < 2) return std::nullopt;
  const ir::Value second = r.use(options[1]).value;
  const ir::Value spacing = r.compute(Operation::sub, {second, first.value});

  ir::Op bounds = r.function[first.bounds];
  bounds.args.push_back(index);
  bounds.args.push_back(r.integer(std::ssize(options)));
  PlaceState chosen = first;
  chosen.bounds = r.add(bounds);
  chosen.value =
      r.compute(Operation::add, {first.value, r.compute(Operation::mul, {index, spacing})});
  return r.new_place(chosen);
}

}  // namespace

Place constant(Scalar type, uint64_t bits) {
  Recorder& r = Recorder::current();
  return r.new_variable(r.constant(type, bits));
}

Places constants(const Layout& layout, const void* bytes) {
  Places places;
  for (const Field& field : layout.fields) {
    places.push_back(ir::with_type(field.type, [&]<class T>(T value) {
      if (bytes != nullptr)
        std::memcpy(&value, static_cast<const char*>(bytes) + field.offset, sizeof(T));
      return constant(field.type, to_bits(value));
    }));
  }
  return places;
}

Place copy(Place from, Scalar type) {
  if (is_param_on_host(from) && trace::type_of_host_parameter(from) == type) return from;
  Recorder& r = Recorder::current();
  return r.new_variable(r.read(from, type));
}

Places copy(const Places& from) {
  if (!from.empty() && is_param_on_host(from[0])) return from;
  Recorder& r = Recorder::current();
  Places copies;
  copies.reserve(from.size());
  for (const Place place : from) copies.push_back(r.new_variable(r.read(place)));
  return copies;
}

// A move is a copy, since stealing the variable would break std::swap. But a container that grows
// inside a branch moves its elements and destroys the originals, and the copies must outlive the
// branch. So release() lets a copy take over an original that dies straight after the move.
Place move(Place from) noexcept {
  if (from.trace == trace::host_trace) return from;
  try {
    Recorder& r = Recorder::current();
    if (r.is_making_parameters) return from;
    const Place to = r.new_variable(r.read(from));
    PlaceState& source = r.places[from.index];
    r.places[to.index].name = source.name;
    if (source.kind == PlaceState::Kind::variable && source.region != r.region) {
      source.moved_to = to.index;
      source.moved_in_epoch = r.epoch;
    }
    return to;
  } catch (const Error&) {
    return from;  // moving a dead Var is no mistake; using it will be reported
  }
}

void release(Place place) noexcept {
  Recorder* r = Recorder::current_or_null();
  if (r == nullptr || r->id != place.trace) return;
  const std::optional<uint32_t> heir = r->places[place.index].moved_to;
  if (!heir || r->places[place.index].moved_in_epoch != r->epoch) return;
  try {
    const ir::Value value = r->places[*heir].value;
    const ir::Op& origin = r->function[value];
    const bool unchanged =
        origin.code == ir::Code::get && origin.args[0] == r->places[place.index].slot;
    if (!unchanged) r->write(place, value);
    r->places[*heir] = r->use(place);
  } catch (const Error& error) {
    r->deferred_error = error;
  }
}

void assign(Place to, Place from) {
  Recorder& r = Recorder::current();
  r.write(to, r.read(from));
  const PlaceState& state = r.places[to.index];
  if (state.kind == PlaceState::Kind::variable) name_value(r, state);
}

void set_name(Place place, std::string_view name) {
  Recorder& r = Recorder::current();
  PlaceState& variable = r.use(place);
  variable.name = r.kernel.module.add_text(std::string(name));
  name_value(r, variable);
}

Place apply(Operation operation, Scalar type, std::initializer_list<Place> operands) {
  Recorder& r = Recorder::current();
  ir::Operands values;
  if (ir::is_half(type) && operation != Operation::select) {
    for (const Place operand : operands) values.push_back(r.read(operand));
    return r.new_variable(trace::compute_with_halves(r, operation, type, std::move(values)));
  }
  for (const Place operand : operands) {
    const bool is_condition = operation == Operation::select && values.empty();
    values.push_back(r.read(operand, is_condition ? Scalar::boolean : type));
  }
  return r.new_variable(r.compute(operation, std::move(values)));
}

Place reinterpret(Place from, Scalar type) {
  Recorder& r = Recorder::current();
  const ir::Value value = r.read(from);
  // Between integers of one size a conversion keeps the bits, and the passes know more about it.
  if (r.type_of(value) == type || (!ir::is_float(r.type_of(value)) && !ir::is_float(type)))
    return r.new_variable(r.convert(value, type));
  return r.new_variable(r.add({.code = ir::Code::compute,
                               .type = type,
                               .operation = Operation::bit_cast,
                               .args = {value}}));
}

Place choose(const Places& options, Place index) {
  if (options[0].trace == trace::host_trace) return choose(copy(options), index);
  Recorder& r = Recorder::current();
  const ir::Value picked = r.read(index, Scalar::i64);
  if (const std::optional<Place> element = choose_element(r, options, picked)) return *element;
  const ir::Value count = r.integer(std::ssize(options));
  r.add({.code = ir::Code::probe,
         .guard = r.add({.code = ir::Code::bounds,
                         .type = Scalar::boolean,
                         .index = 1,
                         .args = {picked, count}})});
  r.choices.push_back(options);
  return r.new_place({.kind = PlaceState::Kind::choice,
                      .type = r.use(options[0]).type,
                      .value = picked,
                      .array = static_cast<ir::Value>(r.choices.size() - 1)});
}

void* allocate(size_t bytes, size_t alignment) {
  return Recorder::current().arena.allocate(bytes, alignment);
}

void index_out_of_range(int64_t index, int64_t size, Here here) {
  at(here);
  Recorder::current().fail("index {} is out of range for a vector or array of {}", index, size);
}

}  // namespace knap::detail
