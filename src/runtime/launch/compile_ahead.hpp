#pragma once

namespace knap::runtime {

/// Waits for every compilation that `Device::compile_ahead` has queued.
void finish_compiling_ahead();

}  // namespace knap::runtime
