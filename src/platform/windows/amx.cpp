#include "platform/amx.hpp"

namespace knap::platform {

bool may_use_amx() { return false; }

}  // namespace knap::platform
