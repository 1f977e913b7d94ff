#!/usr/bin/env bash
# The charts have the figures of docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/../.."

for chart in speed sizes; do
  scripts/draw_chart.py "$chart" | diff "docs/$chart.svg" -
done
