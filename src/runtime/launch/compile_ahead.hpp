#pragma once

namespace knap::runtime {

/// Waits for all that `Device::compile_ahead` has been asked for.
void finish_compiling_ahead();

}  // namespace knap::runtime
