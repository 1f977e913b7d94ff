find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

add_executable(bench main.cpp harness.cpp compiler_rows.cpp cpu_rows.cpp cpu_peers.cpp
                     gpu_work.cpp portable_rows.cpp)
set_source_files_properties(cpu_peers.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
target_include_directories(bench PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench PRIVATE knap::knap fmt::fmt CLI11::CLI11 nlohmann_json::nlohmann_json
                                    OpenMP::OpenMP_CXX)

if(CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "The GPUs that the peers are built for")
  enable_language(CUDA)
  add_library(cuda_peers STATIC cuda_peers.cu)
  set_target_properties(cuda_peers PROPERTIES CUDA_STANDARD 17)
  target_sources(bench PRIVATE cuda_rows.cpp)
  target_compile_definitions(bench PRIVATE KNAP_WITH_CUDA_PEERS)
  target_link_libraries(bench PRIVATE cuda_peers CUDA::cudart_static)
endif()
