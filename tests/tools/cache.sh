#!/usr/bin/env bash
# Sixteen processes start on one cold cache, on each device. usage: cache.sh KNAP SAXPY
set -euo pipefail

knap=$1
saxpy=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export KNAP_CACHE_DIR="$scratch/new/a cache" KNAP_CACHE_LIMIT=8

# Listing the devices runs a kernel on each.
for device in $(KNAP_CACHE_LIMIT=0 "$knap" devices | sed -n '/^Not available/q; /^check/d; s/^\([^ ]*\): .*/\1/p'); do
  export KNAP_DEVICE=$device
  [[ $(seq 16 | xargs -P 16 -I {} "$saxpy" 2>&1) == "$(printf '12 24 36 %.0s' {1..16})" ]]
  [[ $("$knap" cache) == *" 1 kernels"*"8 MiB" ]]
  [[ $(KNAP_PROFILE=$scratch/trace.json "$saxpy") == "12 24 36 " ]]
  [[ $(<"$scratch/trace.json") == *"load saxpy"* && $(<"$scratch/trace.json") != *"compile saxpy"* ]]
  [[ $("$knap" cache clear) == *" 0 kernels"* ]]
done
[[ $(stat -c %a "$KNAP_CACHE_DIR") == 700 ]]
