#!/usr/bin/env bash
# Runs a command, compiles each OpenCL kernel that it built with the real compiler of an AMD or Intel
# GPU, and looks in the machine code for the fences and subgroup instructions that the source asks for.
# usage: compile_for_gpu.sh RUNTIMES [--no-spills] gfx90a|gfx942|gfx1100|dg2 COMMAND [ARGUMENTS...]
set -euo pipefail

export runtimes=$1 may_spill=true
shift
[[ $1 != --no-spills ]] || { may_spill=false && shift; }
export gpu=$1
shift
KNAP_DUMP=$(mktemp -d)
export KNAP_DUMP
trap 'rm -r "$KNAP_DUMP"' EXIT
"$@"

# usage: inspect SOURCE
inspect() {
  local flags code=$1.s fence shuffle spill
  flags=$(sed -n '1s/.*Build with //p' "$1")
  if [[ $gpu == gfx* ]]; then
    # shellcheck disable=SC2086  # the flags are several words
    clang-19 -x cl --target=amdgcn-amd-amdhsa -mcpu="$gpu" -O3 -S -w $flags -o "$code" "$1" \
      --rocm-device-lib-path="$runtimes/rocm/lib/amdgcn/bitcode" || return
    fence='buffer_(wbinvl1|wbl2|gl1_inv)' shuffle='ds_bpermute|v_readlane' spill='vgpr_spill_count: +[1-9]'
  else
    mkdir "$1.dump"
    IGC_ShaderDumpEnable=1 IGC_DumpToCustomDir=$1.dump LD_LIBRARY_PATH=$runtimes/ocloc/usr/lib/x86_64-linux-gnu \
      "$runtimes/ocloc/usr/bin/ocloc" compile -q -device "$gpu" -options "$flags -w" -out_dir "$1.dump" -file "$1" || return
    tail -v -n +1 "$1".dump/*.asm >"$code" # a file's name says how many lanes its code has
    rm -r "$1.dump"
    fence='fence\.ugm\.[a-z]+\.(gpu|tile|system)' shuffle=_simd16_entry
    spill='spill size ([2-9][0-9]{2}|[0-9]{4,})' # reduce_by_key of floats spills 128 bytes for 16 lanes
  fi
  local faults=
  if grep -q '^  device_fence();' "$1" && ! grep -Eq "$fence" "$code"; then faults+=' has no device-wide fence;'; fi
  if grep -Eq '= .*(sub_group_read|sub_group_shuffle)\(' "$1" && ! grep -Eq "$shuffle" "$code"; then
    faults+=' has no subgroup instruction;'
  fi
  if grep -Eq "$spill" "$code"; then
    if $may_spill; then echo "${1##*/} spills"; else faults+=' spills;'; fi
  fi
  [[ -z $faults ]] || { echo "${1##*/}$faults" && return 1; }
}
export -f inspect
# Of these two tests, one has raw text that does not compile, and one shuffles what nothing reads.
rm -f "$KNAP_DUMP"/{bad,overwrite}-*.cl
sources=("$KNAP_DUMP"/*.cl)
# shellcheck disable=SC2016  # the inner shell expands it
printf '%s\0' "${sources[@]}" | xargs -0 -n 1 -P "$(nproc)" env -u LD_PRELOAD bash -c 'inspect "$1" || { echo "in ${1##*/}" && exit 1; }' _
echo "${#sources[@]} kernels were compiled for $gpu"
