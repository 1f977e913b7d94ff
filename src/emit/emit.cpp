#include "emit/emit.hpp"

#include <algorithm>

#include "emit/c_printer.hpp"
#include "emit/cuda_printer.hpp"
#include "emit/simd_printer.hpp"

namespace knap::emitter {

bool is_too_long_to_optimise(const ir::Module& lowered) {
  constexpr Value most_operations = 30'000;
  return std::ranges::any_of(lowered.functions,
                             [](const ir::Function& f) { return f.size() > most_operations; });
}

Source emit(const passes::Lowered& lowered, const Target& target, bool line_directives) {
  const Job job{lowered, target, line_directives};
  if (target.dialect == Dialect::cuda) return CudaPrinter(job).print();
  return target.subgroup_size == 1 ? CPrinter(job).print() : SimdPrinter(job).print();
}

}  // namespace knap::emitter
