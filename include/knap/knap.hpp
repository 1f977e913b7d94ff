// All of knap.
#pragma once

#include "knap/aggregates.hpp"
#include "knap/atomic.hpp"
#include "knap/buffer.hpp"
#include "knap/control.hpp"
#include "knap/device.hpp"
#include "knap/error.hpp"
#include "knap/function.hpp"
#include "knap/item.hpp"
#include "knap/kernel.hpp"
#include "knap/math.hpp"
#include "knap/range.hpp"
#include "knap/raw.hpp"
#include "knap/struct.hpp"
#include "knap/subgroup.hpp"
#include "knap/var.hpp"
#include "knap/view.hpp"
