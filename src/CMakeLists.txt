find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)

set(folders ir trace passes emit runtime library library/math drivers drivers/cpu drivers/check ${optional_folders})
list(TRANSFORM folders APPEND /*.cpp OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
file(GLOB_RECURSE digested CONFIGURE_DEPENDS *pp ${PROJECT_SOURCE_DIR}/include/*pp)
add_custom_command(
  OUTPUT source_digest.cpp DEPENDS ${digested} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake)
add_library(knap ${sources} source_digest.cpp)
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
target_include_directories(knap SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${JSON_INCLUDE_DIR})
target_link_libraries(knap PRIVATE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

# Of CUDA, OpenCL and Vulkan only the headers are used here. Their libraries are loaded at run time.
target_include_directories(knap SYSTEM PRIVATE ${optional_headers})
target_compile_definitions(knap PRIVATE ${optional_definitions})
if(KNAP_WITH_CUDA)
  target_compile_definitions(knap PRIVATE KNAP_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()
if(KNAP_WITH_VULKAN)
  target_link_libraries(knap PRIVATE glslang::glslang glslang::SPIRV
                                     glslang::glslang-default-resource-limits)
endif()
