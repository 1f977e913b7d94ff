set(KNAP_NEWER_CUB "" CACHE PATH "The folder that holds a newer cub/, which the sweep races as well")

file(GLOB cases CONFIGURE_DEPENDS *_cases.cpp)
add_executable(sweep main.cpp race.cpp data.cpp ${cases} sparse_peer.cu ../harness.cpp ../python_peers.cpp)
target_compile_definitions(sweep PRIVATE KNAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_target_properties(sweep PROPERTIES CUDA_STANDARD 17)
target_include_directories(sweep PRIVATE ..)
target_link_libraries(sweep PRIVATE knap_internals CLI11::CLI11 nlohmann_json::nlohmann_json CUDA::cudart_static
                                    CUDA::cusparse)

function(knap_sweep_peer version)
  add_library(cub_${version} STATIC peers.cu sort_peers.cu ordered_peers.cu numeric_peers.cu)
  target_compile_definitions(cub_${version} PRIVATE KNAP_PEER=${version})
  target_include_directories(cub_${version} BEFORE PRIVATE ${ARGN})
  set_target_properties(cub_${version} PROPERTIES CUDA_STANDARD 17)
  target_link_libraries(sweep PRIVATE cub_${version})
endfunction()

knap_sweep_peer(0)
if(KNAP_NEWER_CUB)
  knap_sweep_peer(1 ${KNAP_NEWER_CUB})
  target_compile_definitions(sweep PRIVATE KNAP_WITH_NEWER_CUB)
endif()
