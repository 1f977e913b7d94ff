find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS
     ir/*.cpp trace/*.cpp passes/*.cpp emit/*.cpp runtime/*.cpp drivers/*.cpp drivers/cpu/*.cpp
     drivers/check/*.cpp)
if(CUDAToolkit_FOUND)
  file(GLOB cuda_sources CONFIGURE_DEPENDS drivers/cuda/*.cpp)
  list(APPEND sources ${cuda_sources})
endif()
add_library(knap ${sources})
add_library(knap::knap ALIAS knap)

# With CMAKE_UNITY_BUILD, each folder is one translation unit, which halves the time to build.
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
set_target_properties(knap PROPERTIES UNITY_BUILD_MODE GROUP POSITION_INDEPENDENT_CODE ON)
target_compile_features(knap PUBLIC cxx_std_20)
target_include_directories(
  knap
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(knap SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(knap PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

# Only the toolkit's headers are used here. Its libraries are loaded at run time.
if(CUDAToolkit_FOUND)
  target_include_directories(knap SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(knap PRIVATE KNAP_WITH_CUDA
                                          KNAP_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  message(STATUS "knap: no CUDA toolkit 12.9 or later was found, so the cuda device is left out")
endif()
