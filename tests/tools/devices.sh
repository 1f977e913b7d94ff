#!/usr/bin/env bash
# `knap devices`, with the drivers of OpenCL and Vulkan hidden.
# usage: devices.sh KNAP
set -euo pipefail

listing=$(OCL_ICD_VENDORS=/nonexistent VK_ICD_FILENAMES=/nonexistent "$1" devices)
echo "$listing"
present=${listing%%Not available:*}
grep -q '^cpu:.*: ' <<<"$present"
grep -q 'groups of up to 1024 items and 4096 KiB of shared memory' <<<"$present"
grep -q 'has double, 64-bit atomics' <<<"$present"
[[ $(grep -c 'is the default' <<<"$present") == 1 ]]
grep -q 'is not the default, because it is for finding mistakes' <<<"$present"
for api in opencl vulkan; do
  [[ $present != *$api:* ]]
  [[ $listing != *$api:* ]] || grep -Eq "^$api: .*(install|cannot open)" <<<"$listing"
done
if "$1" dvices 2>/dev/null; then exit 1; fi
