# The runs that stand in for GPUs that are not here, and those on further OpenCL drivers.
# scripts/simulate installs what they need.

function(knap_simulate name devices)
  cmake_parse_arguments(PARSE_ARGV 2 run "" "ONLY" "SUITES;WITH;UNDER")
  if(NOT DEFINED run_SUITES)
    set(run_SUITES conformance algorithms)
  endif()
  if(NOT DEFINED run_ONLY)
    set(run_ONLY *)
  endif()
  foreach(suite IN LISTS run_SUITES)
    knap_add_run(${suite}.${name} GTEST_FILTER=${run_ONLY})
    set_tests_properties(${suite}.${name} PROPERTIES LABELS "simulated;thorough" TIMEOUT 7200)
  endforeach()
endfunction()

set(intel OCL_ICD_VENDORS=${KNAP_RUNTIMES}/intel/etc/OpenCL/vendors LD_PRELOAD=${KNAP_RUNTIMES}/intel/lib/libstdc++.so.6)
set(compiled ${CMAKE_CURRENT_SOURCE_DIR}/support/compile_for_gpu.sh ${KNAP_RUNTIMES})
# The native functions of Intel's driver for CPUs are cruder than a GPU's. Given SPIR-V, it cannot be
# kept from vectorising, and then miscompiles a partial subgroup. knap uses neither on that driver itself.
set(on_intel -*FastFunctionsAreClose*)

knap_simulate(intel_cpu opencl WITH ${intel})
knap_simulate(mi210 opencl-as-mi210 ONLY ${on_intel} WITH ${intel} UNDER ${compiled} gfx90a)
knap_simulate(rx7900 opencl-as-rx7900 ONLY ${on_intel} WITH ${intel} UNDER ${compiled} gfx1100)
knap_simulate(a770 opencl-as-a770 ONLY ${on_intel} WITH ${intel} UNDER ${compiled} dg2)
knap_simulate(a770_spirv opencl+spirv-as-a770 ONLY ${on_intel}:*AGroupSumAtAnySubgroupWidth* WITH ${intel}
              UNDER ${CMAKE_CURRENT_SOURCE_DIR}/support/validate_spirv.sh)
knap_simulate(uhd630 opencl-as-uhd630 ONLY ${on_intel} WITH ${intel})
knap_simulate(rx6700 opencl-as-rx6700-rusticl ONLY ${on_intel} WITH ${intel})
foreach(pair mi210:gfx90a mi210:gfx942 rx7900:gfx1100 a770:dg2)
  string(REPLACE : ";" pair ${pair})
  list(POP_FRONT pair profile gpu)
  knap_simulate(no_spills.${gpu} opencl-as-${profile} SUITES algorithms ONLY *LargeCalls* WITH ${intel}
                UNDER ${compiled} --no-spills ${gpu})
endforeach()
foreach(profile rx7900-radv vega-radv a770-anv m2)
  knap_simulate(${profile} vulkan-as-${profile} WITH ${validated})
endforeach()

# Told a family, RADV needs no GPU to compile.
foreach(gpu gfx1100 vega20)
  set(radv WITH RADV_FORCE_FAMILY=${gpu} RADV_DEBUG=shaderstats VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/radeon_icd.x86_64.json
      ${uncached})
  knap_simulate(radv.${gpu} radv SUITES conformance ${radv})
  knap_simulate(radv.${gpu} radv SUITES algorithms ONLY *LargeCalls* ${radv})
  set_tests_properties(algorithms.radv.${gpu} PROPERTIES FAIL_REGULAR_EXPRESSION "Spilled VGPRs: [1-9]")
endforeach()

# This rusticl is from a newer Debian, and so needs that one's loader, under which a test cannot
# start its own program again. llvmpipe crashes on a comparison of signed bytes.
set(newer ${KNAP_RUNTIMES}/rusticl/usr/lib/x86_64-linux-gnu)
set(rusticl ONLY -*.SmallIntegers/*:*ProcessesBuild* UNDER ${newer}/ld-linux-x86-64.so.2 --library-path ${newer}
            WITH RUSTICL_ENABLE=llvmpipe OCL_ICD_VENDORS=${newer}/libRusticlOpenCL.so.1)
knap_simulate(rusticl opencl ${rusticl})
knap_simulate(rusticl_spirv opencl+spirv SUITES conformance ${rusticl})

# Oclgrind interprets one kernel at a time, slowly, and lacks some intrinsics that optimised code calls.
set(oclgrind UNDER oclgrind --data-races --build-options -cl-opt-disable)
set(too_much *WithinTheirBounds* *ArithmeticIsThatOf* *ALongChain* *ItemsOfAnyShape* *SeventyThousand* *FourGiga*
             *Stream/* *Streams* *ForAStream* *AStreamW* *EightThreads* *RejectedRawText*)
list(JOIN too_much : too_much)
knap_simulate(oclgrind opencl SUITES conformance ONLY -${too_much} ${oclgrind})
knap_simulate(oclgrind opencl-miniature SUITES algorithms ${oclgrind}
              ONLY *PullArraysFuse*:*FilterKeepsOrder*:*OperatorsNeedNot*:*RunsOfEqualKeys*:*HistogramsWith*:*APartition*:*ArgsortIs*)
set_tests_properties(conformance.oclgrind algorithms.oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION
                     "data race at;Invalid (read|write) of;divergence detected")
