#!/usr/bin/env bash
# Runs a command, and then the validator on each SPIR-V module that knap built for it.
set -euo pipefail

KNAP_DUMP=$(mktemp -d)
export KNAP_DUMP
trap 'rm -r "$KNAP_DUMP"' EXIT
"$@"
for module in "$KNAP_DUMP"/*.spv; do
  spirv-val --target-env spv1.1 "$module" || { echo "in $module" && exit 1; }
done
