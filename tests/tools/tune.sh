#!/usr/bin/env bash
# `knap tune` stores a winner for each algorithm, which a later process uses until it is forgotten.
# usage: tune.sh KNAP
set -euo pipefail
KNAP_TUNING_DIR=$(mktemp -d)
export KNAP_TUNING_DIR KNAP_CACHE_LIMIT=0
trap 'rm -r "$KNAP_TUNING_DIR"' EXIT

if message=$("$1" tune cpu 2>&1); then exit 1; fi
grep -q 'nothing to tune' <<<"$message"
if ! "$1" tune vulkan --forget; then
  echo 'Skipped: there is no Vulkan device'
  exit 77
fi

"$1" tune vulkan --size 20000
[[ $(jq -s 'map(select(.milliseconds | length == 4)) | length' "$KNAP_TUNING_DIR"/*) == 6 ]]
for file in "$KNAP_TUNING_DIR"/*; do
  edited=$(jq '.winner = 2' "$file")
  echo "$edited" >"$file"
done
listed=$("$1" devices)
grep -q 'tuned: reduce 75%, scan 75%' <<<"$listed"
"$1" tune vulkan --forget
[[ -z $(ls "$KNAP_TUNING_DIR") ]]
