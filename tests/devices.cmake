# One run of the conformance suite for each device and runtime.

set(KNAP_EXPECTED_DEVICES "" CACHE STRING "A pattern for the runs below that may not be skipped")
set(KNAP_RUNTIMES ${PROJECT_SOURCE_DIR}/build/runtimes CACHE PATH "Where conda-forge's PoCL and lavapipe are")

# With ALGORITHMS, the library's suite runs there too.
function(knap_conformance name devices)
  cmake_parse_arguments(PARSE_ARGV 2 run "ALGORITHMS" "" "WITH;UNDER")
  knap_run(conformance ${name} ${devices})
  if(run_ALGORITHMS)
    knap_run(algorithms ${name} ${devices})
  endif()
endfunction()

function(knap_run suite name devices)
  add_test(NAME ${suite}.${name} COMMAND ${run_UNDER} $<TARGET_FILE:${suite}> --gtest_brief=1)
  set_tests_properties(
    ${suite}.${name}
    PROPERTIES ENVIRONMENT "KNAP_TEST_DEVICES=${devices};POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl;${run_WITH}"
               FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)" TIMEOUT 1800)
  if(NOT name MATCHES "^(cpu|c|check.*|${KNAP_EXPECTED_DEVICES})$")
    set_tests_properties(${suite}.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

set(new_pocl OCL_ICD_VENDORS=${KNAP_RUNTIMES}/pocl/etc/OpenCL/vendors)
file(GLOB new_lavapipe ${KNAP_RUNTIMES}/lavapipe/share/vulkan/icd.d/*.json)
set(validated VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
              VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
set(uncached MESA_SHADER_CACHE_DISABLE=true)

knap_conformance(opencl opencl ALGORITHMS)
knap_conformance(new_pocl_spirv opencl+spirv WITH ${new_pocl}
                 UNDER ${CMAKE_CURRENT_SOURCE_DIR}/support/validate_spirv.sh)
knap_conformance(vulkan vulkan ALGORITHMS WITH ${validated})
knap_conformance(lavapipe_16 vulkan WITH ${uncached} LP_NATIVE_VECTOR_WIDTH=512)
knap_conformance(new_lavapipe_4 vulkan WITH ${uncached} LP_NATIVE_VECTOR_WIDTH=128
                 VK_ICD_FILENAMES=${new_lavapipe}:none)
knap_conformance(cuda cuda ALGORITHMS)
knap_conformance(nvrtc nvrtc)
knap_conformance(metal metal)
knap_conformance(cpu cpu ALGORITHMS)
knap_conformance(avx2 cpu:x86-64-v3)
knap_conformance(generic cpu:generic)
knap_conformance(c c)
knap_conformance(check check:1,check:4,check:32,check:64)
knap_run(algorithms check check:32,check-multipass,check-as-cpu)
