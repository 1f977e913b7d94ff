#include "listings/readme_saxpy.cpp.inc"
