#!/usr/bin/env bash
# Installs the last commit from a git URL into a new environment, and builds the example against it.
# usage: wheel.sh PYTHON
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$1" -m venv env
env/bin/pip install --quiet "git+file://$root" scikit-build-core nanobind numpy
env/bin/pip install --quiet --no-index --no-build-isolation "$root/examples/python"
env/bin/python "$root/examples/python/use.py"
