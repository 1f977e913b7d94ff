#include "emit/emit.hpp"

#include "emit/c_printer.hpp"
#include "emit/cuda_printer.hpp"
#include "emit/simd_printer.hpp"

namespace knap::emitter {

Source emit(const passes::Lowered& lowered, const Target& target, bool line_directives) {
  const Job job{lowered, target, line_directives};
  if (target.dialect == Dialect::cuda) return CudaPrinter(job).print();
  return target.subgroup_size == 1 ? CPrinter(job).print() : SimdPrinter(job).print();
}

}  // namespace knap::emitter
