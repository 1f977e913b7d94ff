#!/usr/bin/env bash
# Runs MinGW-w64's cross compiler for main.cpp.
# usage: compile.sh JOB
to_unix() { sed -E "/^[A-Z]:/{s|\\\\|/|g; s|^(.):|$WINEPREFIX/dosdevices/\L\1:|}"; }
job=$(to_unix <<<"$1")
mapfile -t words < <(to_unix <"$job.words")
PATH=/usr/bin env -u TMP -u TEMP x86_64-w64-mingw32-gcc-posix "${words[@]}" >"$job.log" 2>&1
echo $? >"$job.done"
mv "$job.done" "$job.status"
