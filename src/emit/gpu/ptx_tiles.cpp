// Tile operations as inline PTX.
#include "emit/gpu/gpu_printer.hpp"

namespace knap::emitter {

using ir::TileOp;

namespace {

/// One statement of inline assembly. Outputs must be added before inputs.
class Assembly {
 public:
  /// These add operands, and return how the instruction refers to them.
  std::string out(std::string_view constraint, std::span<const std::string> names) {
    return add(outputs_, constraint, names);
  }
  std::string in(std::string_view constraint, std::span<const std::string> values) {
    return add(inputs_, constraint, values);
  }
  std::string in(std::string_view constraint, const std::string& value) {
    return add(inputs_, constraint, {&value, 1});
  }

  std::string text(std::string_view instruction, bool touches_memory = true) const {
    return fmt::format("asm volatile(\"{}\" : {} : {}{});", instruction, fmt::join(outputs_, ", "),
                       fmt::join(inputs_, ", "), touches_memory ? " : \"memory\"" : "");
  }

 private:
  std::string add(std::vector<std::string>& list, std::string_view constraint,
                  std::span<const std::string> values) {
    std::vector<std::string> numbers;
    for (const std::string& each : values) {
      numbers.push_back(fmt::format("%{}", outputs_.size() + inputs_.size()));
      list.push_back(fmt::format("\"{}\"({})", constraint, each));
    }
    return fmt::to_string(fmt::join(numbers, ", "));
  }

  std::vector<std::string> outputs_;
  std::vector<std::string> inputs_;
};

std::string register_for(Scalar type) {
  return type == Scalar::f64 ? "d" : type == Scalar::f32 ? "f" : "r";
}

std::string_view ptx_type(Scalar type, bool is_factor) {
  if (type == Scalar::i8 || type == Scalar::i32) return type == Scalar::i8 ? "s8" : "s32";
  return type == Scalar::f32 && is_factor ? "tf32" : ir::name_of(type);
}

/// Keeps the compiler from moving the computation of these variables past other assembly.
std::string pinned(Scalar type, std::span<const std::string> names) {
  Assembly pin;
  pin.out("+" + register_for(type), names);
  return pin.text("");
}

/// A matrix descriptor without its address.
uint64_t descriptor_of(const ir::FactorLayout& factor) {
  const ir::SlabLayout& slab = factor.slab;
  const uint64_t leading = factor.is_transposed ? slab.panel_size() : 16;
  const uint64_t stride = uint64_t{8} * slab.pitch;
  const uint64_t swizzle = 8 - std::countr_zero<unsigned>(slab.panel_bytes);
  return leading / 16 << 16 | stride / 16 << 32 | swizzle << 62;
}

std::string wait_instruction(const ir::WaitForm& wait) {
  constexpr std::array verbs{"wgmma.wait_group.sync.aligned", "cp.async.wait_group",
                             "cp.async.bulk.wait_group"};
  // ptxas would move the wait up, past the work that is meant to overlap the product. It moves
  // nothing into a loop or out of one. No group has the number that would repeat this loop.
  if (wait.follows_work)
    return fmt::format(
        "{{ .reg .pred p; again: {} {}; setp.eq.u32 p, %0, 0x7FFFFFFF; @p bra.uni again; }}",
        verbs[0], wait.pending);
  return fmt::format("{}{} {};", verbs[static_cast<size_t>(wait.queue)],
                     wait.is_for_reads ? ".read" : "", wait.pending);
}

}  // namespace

const std::vector<std::string>& GpuPrinter::declare_results(Value v, Scalar type, size_t count,
                                                            std::span<const Value> initial) {
  std::vector<std::string> declarators;
  for (size_t i = 0; i < count; ++i) {
    const std::string& name = results_of(v).emplace_back(names_.numbered("t"));
    declarators.push_back(initial.empty() ? name : name + " = " + use(initial[i]).text);
  }
  line(fmt::format("{} {};", type_name(type), fmt::join(declarators, ", ")));
  return results_of(v);
}

std::string GpuPrinter::shared_place(const Op& tile, size_t first) {
  const Expr start{fmt::format(fmt::runtime(gpu_.shared_address), use(tile.args[first]).text)};
  return infix(ScalarOp::add, start, use(tile.args[first + 1])).text;
}

void GpuPrinter::ptx_multiply(Value v) {
  const Op& multiply = op(v);
  const auto element = static_cast<Scalar>(multiply.bits);
  const Scalar total = ir::accumulator_of(element);
  const size_t words = multiply.args.size() - 4;
  const std::span sums = declare_results(v, total, 4, std::span(multiply.args).subspan(words));
  std::vector<std::string> factors;
  for (const Value each : std::span(multiply.args).first(words)) factors.push_back(use(each).text);

  // Before sm_90, an instruction for doubles has only 8 rows.
  const size_t parts = element == Scalar::f64 && job_.target.cuda_arch < 90 ? 2 : 1;
  const size_t of_a = words * 2 / 3 / parts;
  const std::string word = element == Scalar::f64 ? "d" : "r";
  for (size_t part = 0; part < parts; ++part) {
    Assembly mma;
    const std::string d = mma.out("+" + register_for(total), sums.subspan(2 * part, 4 / parts));
    const std::string a = mma.in(word, std::span(factors).subspan(part, of_a));
    const std::string b = mma.in(word, std::span(factors).last(words / 3));
    line(mma.text(
        fmt::format("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3}.{3}.{2} {{{4}}}, {{{5}}}, "
                    "{{{6}}}, {{{4}}};",
                    16 / parts, 32 / ir::size_of(element), ptx_type(total, false),
                    ptx_type(element, true), d, a, b),
        false));
  }
}

void GpuPrinter::ptx_multiply_slabs(Value v) {
  using Form = ir::ProductForm;
  const Op& multiply = op(v);
  const auto form = multiply.form<Form>();
  const ir::FactorLayout a(form, true, ir::SlabLayout::swizzled);
  const ir::FactorLayout b(form, false, ir::SlabLayout::swizzled);
  const Scalar total = ir::accumulator_of(form.element);
  const int band_spacing = job_.lowered.threads() / 2;
  const size_t bands = form.rows / band_spacing, per_band = form.cols / 2;
  const int step = 32 / a.element_size;
  const size_t steps = form.depth / step;
  const bool adds = form.has(Form::has_accumulators), has_words = form.has(Form::a_in_registers);

  const std::span sums = declare_results(
      v, total, bands * per_band, std::span(multiply.args).last(adds ? bands * per_band : 0));
  open_block("");
  const auto variable = [&](Scalar type, const std::string& value) {
    std::string name = names_.numbered("t");
    line(fmt::format("{} {} = {};", type_name(type), name, value));
    return name;
  };
  const auto descriptor = [&](const ir::FactorLayout& factor, size_t first) {
    return variable(Scalar::u64, fmt::format("{:#x}ull | (({}) & 0x3FFFF) >> 4",
                                             descriptor_of(factor), shared_place(multiply, first)));
  };
  const std::string of_b = descriptor(b, 0), of_a = has_words ? "" : descriptor(a, 2);
  std::vector<std::string> words;
  for (size_t i = 0; has_words && i < 4 * bands * steps; ++i)
    words.push_back(variable(Scalar::u32, use(multiply.args[2 + i]).text));
  if (has_words) line(pinned(Scalar::u32, words));
  if (adds) line(pinned(total, sums));
  line(Assembly().text("wgmma.fence.sync.aligned;"));

  for (size_t k = 0; k < steps; ++k) {
    for (size_t band = 0; band < bands; ++band) {
      const bool goes_on = adds || k > 0;
      const int depth = static_cast<int>(k) * step, row = static_cast<int>(band) * band_spacing;
      Assembly mma;
      const std::string d = mma.out((goes_on ? "+" : "=") + register_for(total),
                                    sums.subspan(band * per_band, per_band));
      const std::string left =
          has_words ? "{" + mma.in("r", std::span(words).subspan(4 * (band * steps + k), 4)) + "}"
                    : mma.in("l", fmt::format("{} + {}", of_a, a.unswizzled(row, depth) / 16));
      const std::string right =
          mma.in("l", fmt::format("{} + {}", of_b, b.unswizzled(0, depth) / 16));
      std::string options = ir::is_float(total) ? ", 1, 1" : "";
      if (a.element_size == 2 && !has_words) options += a.is_transposed ? ", 1" : ", 0";
      if (a.element_size == 2) options += b.is_transposed ? ", 1" : ", 0";
      line(
          mma.text(fmt::format("wgmma.mma_async.sync.aligned.m64n{0}k{1}.{2}.{3}.{3} {{{4}}}, {5}, "
                               "{6}, {7:d}{8};",
                               form.cols, step, ptx_type(total, false),
                               ptx_type(form.element, true), d, left, right, goes_on, options)));
    }
  }
  line(Assembly().text("wgmma.commit_group.sync.aligned;"));
  close_block();
}

void GpuPrinter::ptx_box(const Op& copy) {
  const int rank = copy.form<ir::BoxForm>().rank;
  std::vector<std::string> coordinates;
  for (const Value each : std::span(copy.args).last(rank)) coordinates.push_back(use(each).text);
  const int word = function_->parameters[op(copy.args[2]).index].word;
  Assembly bulk;
  const std::string place = bulk.in("r", shared_place(copy, 0));
  const std::string map = bulk.in("l", "&" + tensor_maps_.at({word, copy.bits}));
  const std::string box = fmt::format("[{}, {{{}}}]", map, bulk.in("r", coordinates));
  const std::string rest =
      copy.is(TileOp::store_box)
          ? fmt::format("global.shared::cta.bulk_group {}, [{}]", box, place)
          : fmt::format("shared::cluster.global.mbarrier::complete_tx::bytes [{}], {}, [{}]", place,
                        box, bulk.in("r", shared_place(copy, 3)));
  line(bulk.text(fmt::format("cp.async.bulk.tensor.{}d.{};", rank, rest)));
}

void GpuPrinter::tile_operation(Value v) {
  const Op& tile = op(v);
  Assembly ptx;
  const auto on_place = [&](std::string_view instruction) {
    ptx.in("r", shared_place(tile, 0));
    line(ptx.text(instruction));
  };
  switch (tile.tile_op()) {
    case TileOp::multiply: return ptx_multiply(v);
    case TileOp::multiply_slabs: return ptx_multiply_slabs(v);
    case TileOp::load_fragment:
      ptx.out("=r", declare_results(v, Scalar::u32, 4));
      return on_place(
          fmt::format("ldmatrix.sync.aligned.m8n8.x4{}.shared.b16 {{%0, %1, %2, %3}}, [%4];",
                      tile.bits == 1 ? ".trans" : ""));
    case TileOp::settled: {
      const std::string& name = name_value(v);
      ptx.out("+" + register_for(tile.type), {&name, 1});
      return line(fmt::format("{} {} = {}; {}", type_name(tile.type), name, use(tile.args[0]).text,
                              ptx.text("", false)));
    }
    case TileOp::copy_async:
      ptx.in("l", infix(ScalarOp::add, use(tile.args[2]), use(tile.args[3])).text);
      ptx.in("r", use(tile.args[4]).within(Precedence::primary) + " ? 16 : 0");
      return on_place("cp.async.cg.shared.global [%2], [%0], 16, %1;");
    case TileOp::fetch_box:
    case TileOp::store_box: return ptx_box(tile);
    case TileOp::commit:
      return line(ptx.text(static_cast<ir::TileQueue>(tile.bits) == ir::TileQueue::copies
                               ? "cp.async.commit_group;"
                               : "cp.async.bulk.commit_group;"));
    case TileOp::wait:
      if (tile.form<ir::WaitForm>().follows_work) ptx.in("r", "blockIdx.x");
      return line(ptx.text(wait_instruction(tile.form<ir::WaitForm>())));
    case TileOp::init_arrival: return on_place("mbarrier.init.shared::cta.b64 [%0], 1;");
    case TileOp::drop_arrival: return on_place("mbarrier.inval.shared::cta.b64 [%0];");
    case TileOp::expect_bytes:
      return on_place(
          fmt::format("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], {};", tile.bits));
    case TileOp::await_arrival:
      ptx.in("r", use(tile.args[2]).text);
      return on_place(
          "{ .reg .pred p; again: mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %0; "
          "@!p bra again; }");
    case TileOp::count_off: {
      const std::string& before = declare_results(v, Scalar::u32, 1)[0];
      ptx.out("=r", {&before, 1});
      on_place(fmt::format("atom.acq_rel.cta.shared.inc.u32 %0, [%1], {};", tile.bits - 1));
      return define(v, {fmt::format("{} == {}", before, tile.bits - 1)});
    }
    case TileOp::proxy_fence:
      return line(
          ptx.text(tile.bits == 1 ? "fence.proxy.async;" : "fence.proxy.async.shared::cta;"));
    case TileOp::multiply_packed:
    case TileOp::expect_uniform:
    case TileOp::expect_unwritten:
    case TileOp::fragment_position: break;
  }
  ir::internal_error("PTX has no {}", ir::name_of(tile.tile_op()));
}

}  // namespace knap::emitter
