// The release, for `#if`. CMake reads it from here.
#pragma once

#define KNAP_VERSION_MAJOR 0
#define KNAP_VERSION_MINOR 1
#define KNAP_VERSION_PATCH 0
