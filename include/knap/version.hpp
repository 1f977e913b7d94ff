// knap's version, for use in `#if`. The CMake build also reads the version from this file.
#pragma once

/// One part of the version, which is written as major.minor.patch.
/// @{
#define KNAP_VERSION_MAJOR 0
#define KNAP_VERSION_MINOR 1
#define KNAP_VERSION_PATCH 0
/// @}
