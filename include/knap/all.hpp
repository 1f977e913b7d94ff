// Every part of knap except `knap/mpi.hpp`. This header grows with each release, so with
// `using namespace knap` a later release may bring a name that clashes with one of yours.
// `knap/knap.hpp` gains no new families of names.
#pragma once

#include "knap/knap.hpp"
#include "knap/linalg.hpp"
#include "knap/sampling.hpp"
#include "knap/table.hpp"
#include "knap/unique.hpp"
