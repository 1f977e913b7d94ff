find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB loops CONFIGURE_DEPENDS loops/*.cpp)
add_executable(bench main.cpp harness.cpp compiler_rows.cpp cpu_rows.cpp cpu_peers.cpp
                     gpu_work.cpp portable_rows.cpp overhead_rows.cpp black_scholes.cpp
                     libmvec_peer.cpp reproducible_rows.cpp cache_rows.cpp program_work.cpp
                     cpu_relative_rows.cpp first_launch_rows.cpp helper_rows.cpp progress_rows.cpp
                     fourier_work.cpp gradient_rows.cpp tape_rows.cpp python_peers.cpp ${loops})
target_include_directories(bench PRIVATE . ../examples ../tests ${knap_listings}/..)
target_compile_definitions(bench PRIVATE EIGEN_DONT_PARALLELIZE KNAP_CXX="${CMAKE_CXX_COMPILER}" KNAP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(cpu_peers.cpp ${loops} PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
# glibc declares its vector functions only under -ffast-math.
set_source_files_properties(libmvec_peer.cpp PROPERTIES COMPILE_OPTIONS
                                                        "-O3;-march=native;-mprefer-vector-width=512;-ffast-math")
target_link_libraries(bench PRIVATE knap_internals CLI11::CLI11 nlohmann_json::nlohmann_json
                                    OpenMP::OpenMP_CXX Eigen3::Eigen)

if(KNAP_WITH_MPI)
  add_executable(scaling scaling.cpp)
  target_link_libraries(scaling PRIVATE knap::mpi)
endif()

find_package(TBB QUIET)
find_library(HIGHWAY_SORT_LIBRARY hwy_contrib)
find_library(HIGHWAY_LIBRARY hwy)
find_path(HIGHWAY_INCLUDE_DIR hwy/contrib/sort/vqsort.h)
if(TBB_FOUND AND HIGHWAY_SORT_LIBRARY)
  target_sources(bench PRIVATE cpu_algorithm_rows.cpp cpu_algorithm_peers.cpp)
  set_source_files_properties(cpu_algorithm_peers.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")
  target_compile_definitions(bench PRIVATE KNAP_WITH_CPU_ALGORITHM_PEERS)
  target_include_directories(bench SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
  target_link_libraries(bench PRIVATE TBB::tbb ${HIGHWAY_SORT_LIBRARY} ${HIGHWAY_LIBRARY})
else()
  message(STATUS "knap: the CPU's rows for algorithms are left out: they need libtbb-dev and libhwy-dev")
endif()

find_package(dnnl 3 CONFIG QUIET)
find_library(OPENBLAS_LIBRARY openblas)
if(dnnl_FOUND AND OPENBLAS_LIBRARY)
  target_sources(bench PRIVATE cpu_matrix_rows.cpp)
  target_compile_definitions(bench PRIVATE KNAP_WITH_BLAS_PEERS)
  target_link_libraries(bench PRIVATE DNNL::dnnl ${OPENBLAS_LIBRARY})
  # conda-forge's oneDNN needs the newer C++ library beside it, which is found when the program runs.
  target_link_options(bench PRIVATE LINKER:--allow-shlib-undefined)
else()
  message(STATUS "knap: the CPU's rows for matrices are left out: they need OpenBLAS and oneDNN 3")
endif()

find_path(FFTW_INCLUDE_DIR fftw3.h)
if(FFTW_INCLUDE_DIR)
  target_sources(bench PRIVATE cpu_fourier_rows.cpp)
  target_compile_definitions(bench PRIVATE KNAP_WITH_FFTW_PEERS)
  foreach(name fftw3_omp fftw3f_omp fftw3 fftw3f)
    find_library(${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(bench PRIVATE ${${name}_LIBRARY})
  endforeach()
else()
  message(STATUS "knap: the CPU's rows for Fourier transforms are left out: they need libfftw3-dev")
endif()

find_program(ISPC_PROGRAM ispc)
if(ISPC_PROGRAM)
  set(gangs avx2_8 avx2_16 avx512_8 avx512_16)
  set(targets avx2-i32x8 avx2-i32x16 avx512skx-i32x8 avx512skx-i32x16)
  foreach(gang target IN ZIP_LISTS gangs targets)
    add_custom_command(
      OUTPUT ispc_${gang}.o
      COMMAND ${ISPC_PROGRAM} -O3 --pic --woff --target=${target} -DGANG=${gang} -o ispc_${gang}.o
              ${CMAKE_CURRENT_SOURCE_DIR}/ispc_peers.ispc
      DEPENDS ispc_peers.ispc)
    target_sources(bench PRIVATE ispc_${gang}.o)
  endforeach()
  target_sources(bench PRIVATE ispc_rows.cpp)
  target_compile_definitions(bench PRIVATE KNAP_WITH_ISPC_PEERS)
else()
  message(STATUS "knap: the CPU's rows beside ISPC are left out: they need ispc")
endif()

if(KNAP_WITH_NVCC)
  add_library(cuda_peers STATIC cuda_peers.cu cub_peers.cu stream_peers.cu program_peers.cu)
  set_source_files_properties(program_peers.cu PROPERTIES COMPILE_OPTIONS -ftz=true) # as Math::fast does
  set_target_properties(cuda_peers PROPERTIES CUDA_STANDARD 17)
  target_sources(bench PRIVATE cuda_rows.cpp cub_rows.cpp stream_rows.cpp program_rows.cpp matrix_rows.cpp
                               fourier_rows.cpp)
  target_compile_definitions(bench PRIVATE KNAP_WITH_CUDA_PEERS)
  target_link_libraries(bench PRIVATE cuda_peers CUDA::cublas CUDA::cublasLt CUDA::cufft CUDA::cudart_static)
  add_subdirectory(sweep)
endif()
