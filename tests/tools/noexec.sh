#!/usr/bin/env bash
# Kernels for the CPU run even if no code may run from the temporary folder or from the cache.
# usage: noexec.sh KNAP
set -euo pipefail

folder=$(mktemp -d)
trap 'rmdir "$folder"' EXIT
if ! unshare --mount mount -t tmpfs none "$folder"; then
  echo 'Skipped: this needs the right to mount a file system'
  exit 77
fi
# shellcheck disable=SC2016  # the inner shell expands them
TMPDIR=$folder KNAP_CACHE_DIR=$folder/cache unshare --mount \
  sh -c 'mount -t tmpfs -o noexec none "$TMPDIR" && "$0" selftest cpu' "$1"
