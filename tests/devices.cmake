# The runs of the suites, for each device and runtime.

set(KNAP_EXPECTED_DEVICES "" CACHE STRING "A pattern for the runs below that may not be skipped")
set(KNAP_RUNTIMES ${PROJECT_SOURCE_DIR}/build/runtimes CACHE PATH "Where conda-forge's PoCL and lavapipe are")
option(KNAP_SIMULATES "Add the runs of simulations.cmake" OFF)

# With EXCEPT, the tests whose names match its patterns run apart, with the label `thorough`.
function(knap_run suite name devices)
  cmake_parse_arguments(PARSE_ARGV 3 run "" "" "WITH;UNDER;EXCEPT")
  if(NOT DEFINED run_EXCEPT)
    knap_add_run(${suite}.${name})
    return()
  endif()
  list(JOIN run_EXCEPT : patterns)
  knap_add_run(${suite}.${name} GTEST_FILTER=-${patterns})
  knap_add_run(${suite}.${name}.rest GTEST_FILTER=${patterns})
  set_tests_properties(${suite}.${name}.rest PROPERTIES LABELS thorough)
endfunction()

function(knap_add_run test)
  set(environment KNAP_TEST_DEVICES=${devices} POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl ${run_WITH} ${ARGN})
  add_test(NAME ${test} COMMAND ${run_UNDER} ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${suite}> --gtest_brief=1)
  set_tests_properties(${test} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1800
                                          FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)")
  if(NOT name MATCHES "^(cpu|c|check.*|${KNAP_EXPECTED_DEVICES})$")
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

set(new_pocl OCL_ICD_VENDORS=${KNAP_RUNTIMES}/pocl/etc/OpenCL/vendors)
file(GLOB new_lavapipe ${KNAP_RUNTIMES}/lavapipe/share/vulkan/icd.d/*.json)
set(validated VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
              VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
set(uncached MESA_SHADER_CACHE_DISABLE=true)

# The tests that take longest to compile. In CI, only cpu, check and some of the others run them.
set(slow_kernels *Complex* *WithIntegers* *VeryLong* *SmallIntegers* *Linalg*)
set(slow_algorithms *Reproducible* *EveryKindOfKey* *Unlisted* *Wider* *HybridSortKeeps* *HybridSortOfWide*
                    *TopKGives* *MergesAndSets* *ReductionsAlong* *SortsAlong* *AreSortedStably* *Buckets* *GroupsTake*
                    *BoundsAre* *Along* *Hybrid* *Columns* *TopK* *Bins* *Histogram* *Argsort* *PushArrays* *AMap* *Effect*
                    *Agree* *Query* *Extremes* *Groups* *Rows* *Shuffle* *TheFirstValue* *SortByKeyIs* *RunsAreMeasured*
                    *RootsOfUnity* *ArraysAreCompared* *BadOffsets* *SortMovesLarge* *ExpressionsBroadcast* *UniqueCompares*
                    *Overwrites* *HalvesAdd*)

knap_run(conformance cuda cuda)
knap_run(conformance nvrtc nvrtc EXCEPT ${slow_kernels})
knap_run(conformance opencl opencl EXCEPT ${slow_kernels})
knap_run(conformance new_pocl_spirv opencl+spirv EXCEPT ${slow_kernels} WITH ${new_pocl}
         UNDER ${CMAKE_CURRENT_SOURCE_DIR}/support/validate_spirv.sh)
knap_run(conformance vulkan vulkan WITH ${validated})
knap_run(conformance lavapipe_16 vulkan EXCEPT ${slow_kernels} WITH ${uncached} LP_NATIVE_VECTOR_WIDTH=512)
knap_run(conformance new_lavapipe_4 vulkan WITH ${uncached} LP_NATIVE_VECTOR_WIDTH=128
         VK_ICD_FILENAMES=${new_lavapipe}:none)
knap_run(conformance metal metal EXCEPT ${slow_kernels})
knap_run(conformance cpu cpu)
knap_run(conformance avx2 cpu:x86-64-v3 EXCEPT ${slow_kernels})
knap_run(conformance generic cpu:generic)
knap_run(conformance c c EXCEPT ${slow_kernels})
knap_run(conformance check check:1,check:4,check:32,check:64)
set_tests_properties(conformance.avx2 conformance.generic conformance.lavapipe_16 PROPERTIES LABELS thorough)

knap_run(algorithms cuda cuda)
knap_run(algorithms opencl opencl EXCEPT ${slow_algorithms})
knap_run(algorithms vulkan vulkan EXCEPT ${slow_algorithms} WITH ${validated})
knap_run(algorithms cpu cpu)
knap_run(algorithms new_pocl_spirv opencl+spirv WITH ${new_pocl})
knap_run(algorithms avx2 cpu:x86-64-v3)
knap_run(algorithms generic cpu:generic)
set_tests_properties(algorithms.new_pocl_spirv algorithms.avx2 algorithms.generic PROPERTIES LABELS thorough)
knap_run(algorithms check check:32,check-unfair-32,check-as-cpu,check-unfair-miniature)

set(slow_matrices *RealWidths* *OneQuery* *OtherTypes* *Awkward* *Batches* *Reproducible* *Lazy*)
knap_run(matrices cuda cuda)
knap_run(matrices cpu cpu EXCEPT ${slow_matrices})
knap_run(matrices check check:32,check-as-sm_80,check-as-sm_90,check-as-cpu-amx)
# This lavapipe has cooperative matrices.
knap_run(matrices new_lavapipe vulkan WITH ${uncached} VK_ICD_FILENAMES=${new_lavapipe}:none
         EXCEPT ${slow_matrices} *Matmul* *.Attention* *Halves* *Corner*)
knap_run(matrices opencl opencl)
knap_run(matrices vulkan vulkan WITH ${validated})
knap_run(matrices metal metal)
knap_run(matrices generic cpu:generic)
knap_run(matrices c c)
set_tests_properties(matrices.opencl matrices.vulkan matrices.metal matrices.generic matrices.c PROPERTIES LABELS thorough)

knap_run(fourier cuda cuda)
knap_run(fourier cpu cpu EXCEPT *ManyMore*)
knap_run(fourier check check:32,check-as-cpu)
knap_run(fourier check_as_h100 check-as-sm_90)
knap_run(fourier opencl opencl EXCEPT *ManyMore* *Long* *Any* *Real* *Recorded* *Convolve* *Place*)
knap_run(fourier vulkan vulkan EXCEPT *ManyMore* *Long* *Real* *Recorded* *Convolve* WITH ${validated})
knap_run(fourier metal metal)
knap_run(fourier generic cpu:generic)
knap_run(fourier c c)
set_tests_properties(fourier.check_as_h100 fourier.metal fourier.generic fourier.c PROPERTIES LABELS thorough)

knap_run(gradients cuda cuda)
knap_run(gradients cpu cpu EXCEPT *Decompositions* *ComplexFunctions* *EachMath* *HaveGradients* *HasAGradient/*)
knap_run(gradients check check,check-as-cpu)
knap_run(gradients opencl opencl)
knap_run(gradients vulkan vulkan WITH ${validated})
knap_run(gradients metal metal)
knap_run(gradients c c)
set_tests_properties(gradients.opencl gradients.vulkan gradients.metal gradients.c PROPERTIES LABELS thorough)

if(KNAP_SIMULATES)
  include(simulations.cmake)
endif()
