#!/usr/bin/env bash
# Each folder includes only itself, the public headers, and what docs/architecture.md allows it.
# Only src/platform calls the operating system.
set -euo pipefail
cd "$(dirname "$0")/../.."

base='platform/|ir/|target/'
driver="$base|compiler/|runtime/"
declare -A allowed=(
  [include/knap]=''
  [examples]='(\.\./)?[a-z_]*\.hpp'
  [src/platform]=''
  [src/ir]='platform/fma\.hpp'
  [src/target]='ir/errors\.hpp|platform/fma\.hpp'
  [src/trace]="$base"
  [src/analysis]='ir/'
  [src/passes]="$base|analysis/"
  [src/emit]="$base|analysis/|passes/(pipeline|prepare/check_limits)\.hpp"
  [src/compiler]="$base|passes/|emit/"
  [src/runtime]="$base|trace/|passes/|emit/|compiler/"
  [src/drivers/check]="$driver|passes/(prepare/check_limits|lower/(lower_trip_counts|lower_reports))\.hpp"
  [src/drivers/cpu]="$driver|emit/|passes/lower/lower_launch\.hpp"
  [src/drivers/cuda]="$driver|emit/"
  [src/drivers/opencl]="$driver|emit/"
  [src/drivers/vulkan]="$driver|emit/"
  [src/library]="$base|trace/|analysis/(forwarding|uniformity)\.hpp|passes/prepare/contract\.hpp|runtime/memory/memory\.hpp"
  [src/library/tape]="$base|trace/|library/|analysis/uniformity\.hpp|passes/(group/stage_copies|optimise/unroll_loops)\.hpp|runtime/"
  [src/mpi]='ir/(errors|types)\.hpp|platform/shared_library\.hpp'
)

status=0
for folder in include/knap examples src/*/ src/drivers/*/ src/library/tape; do
  folder=${folder%/}
  [[ $folder != src/drivers ]] || continue
  if [[ ! -v allowed[$folder] ]]; then
    echo "$folder has no rule"
    status=1
  elif grep -rn '^#include "' "$folder" --exclude-dir="$([[ $folder == */tape ]] || echo tape)" | grep -vE "#include \"(knap/|${folder#src/}/|${allowed[$folder]:-knap/})"; then
    status=1
  fi
done
# The standard library's headers are the ones with no suffix.
if grep -rnE '^#include <.*[./].*>' include | grep -vE '/mpi.hpp:.*<mpi.h>|/python.*<(Python.h|nanobind/.*)>'; then status=1; fi

# A unity build would hide a missing #include, so the commonest calls are looked for as well.
posix_headers='#include <(sys/.*|unistd|dlfcn|fcntl|pthread|sched|spawn)\.h>'
posix_calls='\b(pthread_[a-z_]+|posix_[a-z_]+|dl(open|sym|addr)|mmap|sysconf|[gs]etenv|getpid|isatty)\('
if grep -rnE "$posix_headers|$posix_calls" src tools --exclude-dir=platform; then status=1; fi

# Switches that must decide something for every operation have no default, so a new one stops the build.
if grep -nE '^ *default:' src/ir/*pp src/drivers/check/interpreter.cpp src/analysis/uniformity.cpp; then status=1; fi
exit "$status"
