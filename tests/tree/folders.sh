#!/usr/bin/env bash
# Each folder includes only itself, the public headers, and what docs/architecture.md allows it.
set -euo pipefail
cd "$(dirname "$0")/../.."

declare -A allowed=(
  [include/knap]=''
  [examples]='(\.\./)?[a-z_]*\.hpp'
  [src/ir]=''
  [src/trace]='ir/'
  [src/passes]='ir/'
  [src/emit]='ir/|passes/(facts|limits|pipeline|spacing)\.hpp'
  [src/runtime]='ir/|trace/|passes/|emit/'
  [src/drivers/check]='ir/|runtime/|passes/(count_rounds|limits|lower_reports)\.hpp'
  [src/drivers/cpu]='ir/|runtime/|emit/|passes/lower_launch\.hpp'
  [src/drivers/cuda]='ir/|runtime/|emit/'
  [src/drivers/opencl]='ir/|runtime/|emit/'
  [src/drivers/vulkan]='ir/|runtime/|emit/'
  [src/library]='ir/|trace/|runtime/memory\.hpp'
  [src/mpi]='ir/(errors|types)\.hpp'
)

status=0
for folder in include/knap examples src/*/ src/drivers/*/; do
  folder=${folder%/}
  [[ $folder != src/drivers ]] || continue
  if [[ ! -v allowed[$folder] ]]; then
    echo "$folder has no rule"
    status=1
  elif grep -rn '^#include "' "$folder" | grep -vE "#include \"(knap/|${folder#src/}/|${allowed[$folder]:-knap/})"; then
    status=1
  fi
done
# The standard library's headers are the ones with no suffix.
if grep -rnE '^#include <.*[./].*>' include | grep -v '^include/knap/mpi.hpp:.*<mpi.h>'; then status=1; fi
exit "$status"
