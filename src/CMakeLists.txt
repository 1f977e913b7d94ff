find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)

function(knap_use_headers target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
endfunction()

function(knap_compile target)
  knap_use_headers(${target})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}) # is_users() matches this path
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Constants are folded here, whatever flags an enclosing project has.
  target_compile_options(${target} PRIVATE -fno-fast-math -ffp-contract=off)
  # The tables of src/ir are switches, and this makes a missing row an error in every build.
  target_compile_options(${target} PRIVATE -Werror=switch)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
  if(BUILD_SHARED_LIBS)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
    target_precompile_headers(${target} PRIVATE exported.hpp)
  endif()
endfunction()

# The headers are mostly templates, so a program is built again for each minor version.
function(knap_publish target name)
  add_library(knap::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  if(SKBUILD) # a wheel would hold a copy for each symbolic link
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${target}-${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  else()
    set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                                               SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(${target} PROPERTIES SYSTEM ON)
  endif()
  if(LINUX)
    target_link_options(${target} PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exported.map)
  endif()
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
if(WIN32)
  list(APPEND omitted_folders platform/posix)
else()
  list(APPEND omitted_folders platform/windows)
endif()
foreach(folder mpi ${omitted_folders})
  list(FILTER sources EXCLUDE REGEX ^${folder}/)
endforeach()
file(GLOB_RECURSE digested CONFIGURE_DEPENDS *pp ${PROJECT_SOURCE_DIR}/include/*pp)
add_custom_command(
  OUTPUT source_digest.cpp DEPENDS ${digested} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/source_digest.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/source_digest.cmake)
add_library(knap_objects OBJECT ${sources} source_digest.cpp)
knap_compile(knap_objects)
# A shared build sees all the public names, so a static one does too, and fails on the same clashes.
target_precompile_headers(knap_objects PRIVATE <knap/all.hpp> <fmt/format.h> <filesystem> <map> <mutex> <set>)

# In a unity build, each part of the library is one translation unit, which halves the build time.
# A part is a folder of src with its subfolders, except that the following stand alone.
foreach(source IN LISTS sources)
  string(REGEX MATCH "^(drivers/[a-z]+|emit/spirv|platform/windows|library/[a-z]+|[a-z]+)/" _ ${source})
  string(MAKE_C_IDENTIFIER ${CMAKE_MATCH_1} part)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${part})
endforeach()
set_target_properties(knap_objects PROPERTIES UNITY_BUILD_MODE GROUP)

# Of CUDA, OpenCL and Vulkan only the headers are used here. Their libraries are loaded at run time.
target_include_directories(knap_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${JSON_INCLUDE_DIR} ${optional_headers})
target_compile_definitions(knap_objects PRIVATE ${optional_definitions})
if(KNAP_WITH_CUDA)
  target_compile_definitions(knap_objects PRIVATE KNAP_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()
set(dependencies fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  list(APPEND dependencies synchronization)
endif()
if(KNAP_WITH_VULKAN)
  list(APPEND dependencies glslang::glslang glslang::SPIRV glslang::glslang-default-resource-limits)
endif()
target_link_libraries(knap_objects PRIVATE ${dependencies})

add_library(knap $<TARGET_OBJECTS:knap_objects>)
knap_use_headers(knap)
target_link_libraries(knap PRIVATE ${dependencies})
knap_publish(knap knap)

# For the knap command, the tests and the benchmarks, which use what a shared library hides.
add_library(knap_internals STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:knap_objects>)
knap_use_headers(knap_internals)
target_include_directories(knap_internals INTERFACE .)
target_link_libraries(knap_internals PUBLIC fmt::fmt PRIVATE ${dependencies})

if(KNAP_WITH_MPI)
  file(GLOB sources CONFIGURE_DEPENDS mpi/*.cpp)
  add_library(knap_mpi ${sources})
  knap_compile(knap_mpi)
  target_compile_definitions(knap_mpi PRIVATE KNAP_BUILDING_MPI)
  target_link_libraries(knap_mpi PUBLIC knap MPI::MPI_CXX PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
  set_target_properties(knap_mpi PROPERTIES INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>)
  knap_publish(knap_mpi mpi)
endif()
