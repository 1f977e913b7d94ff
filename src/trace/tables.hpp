#pragma once

#include "trace/recorder.hpp"

namespace knap::tracing {

/// The text for a `lookup` in these words. Equal tables share one. Throws if the kernel's tables
/// grow too large.
ir::Text table_text(Recorder& r, std::string words);

}  // namespace knap::tracing
