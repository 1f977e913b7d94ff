#!/usr/bin/env bash
# The README's chart has the figures of docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/draw_chart.py | diff docs/speed.svg -
