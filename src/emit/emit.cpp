#include "emit/emit.hpp"

#include <algorithm>

#include "emit/cpu/c_printer.hpp"
#include "emit/cpu/simd_printer.hpp"
#include "emit/gpu/dialects.hpp"

#ifdef KNAP_WITH_SPIRV
#include "emit/spirv/assembler.hpp"
#endif

namespace knap::emitter {

bool is_too_long_to_optimise(const ir::Module& lowered, bool is_split) {
  constexpr Value max_operations = 30'000;
  return std::ranges::any_of(lowered.functions, [&](const ir::Function& f) {
    return (is_split ? longest_part(f) : f.size()) > max_operations;
  });
}

Source emit(const passes::Lowered& lowered, const Target& target, bool line_directives) {
  const Job job{lowered, target, line_directives};
  switch (target.dialect) {
    case Dialect::cuda: return print_cuda(job);
    case Dialect::opencl: return print_opencl(job);
    case Dialect::spirv:
#ifdef KNAP_WITH_SPIRV
      return spirv::Assembler(job).assemble();
#else
      ir::fail(lowered.module.location,
               "this build of knap cannot emit SPIR-V; build it with SPIRV-Headers");
#endif
    case Dialect::glsl: return print_glsl(job);
    case Dialect::metal: return print_metal(job);
    default: return target.subgroup_size == 1 ? CPrinter(job).print() : print_simd(job);
  }
}

}  // namespace knap::emitter
