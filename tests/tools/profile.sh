#!/usr/bin/env bash
# The profile is JSON, with a slice for each step, on each device. usage: profile.sh KNAP SAXPY
set -euo pipefail

knap=$1
saxpy=$2
trace=$(mktemp)
trap 'rm -f "$trace"' EXIT
export KNAP_CACHE_LIMIT=0

for device in $("$knap" devices | sed -n '/^Not available/q; /^check/d; s/^\([^ ]*\): .*/\1/p'); do
  [[ $(KNAP_DEVICE=$device KNAP_PROFILE=$trace "$saxpy") == "12 24 36 " ]]
  steps=$(jq -r 'map(select(.ph == "X" and .dur >= 0)) | map(.name) | sort | join(", ")' "$trace")
  [[ $steps == "compile saxpy, download, load saxpy, saxpy, trace saxpy, upload, upload" ]]
done
[[ $(KNAP_PROFILE=/no/such/folder/x "$saxpy" 2>&1 || true) == *"KNAP_PROFILE: cannot write"* ]]
