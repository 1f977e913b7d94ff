// Every part of knap except `knap/mpi.hpp`. This header grows with each release, so with
// `using namespace knap` a later release may bring a name that clashes with one of yours.
// `knap/knap.hpp` gains no new families of names.
#pragma once

// This one is first, which keeps the chains of includes in error messages short.
#include "knap/knap.hpp"
// The others.
#include "knap/axes.hpp"
#include "knap/diff.hpp"
#include "knap/fft.hpp"
#include "knap/grouping.hpp"
#include "knap/hash_map.hpp"
#include "knap/linalg.hpp"
#include "knap/matmul.hpp"
#include "knap/merge.hpp"
#include "knap/order.hpp"
#include "knap/queue.hpp"
#include "knap/runs.hpp"
#include "knap/sampling.hpp"
#include "knap/search.hpp"
#include "knap/segments.hpp"
#include "knap/table.hpp"
#include "knap/tiles.hpp"
