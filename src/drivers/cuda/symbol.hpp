#pragma once

// Declares a member that points to a function of `library`. CUDA's headers map many names to
// versioned ones by macro, so the name is expanded before it becomes a string.
#define KNAP_CUDA_SYMBOL(name) KNAP_CUDA_EXPANDED_SYMBOL(name)
#define KNAP_CUDA_EXPANDED_SYMBOL(name) \
  decltype(&::name) name = library.find<decltype(&::name)>(#name)
