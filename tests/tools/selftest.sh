#!/usr/bin/env bash
# `knap selftest` passes on the CPU, and fails where the C compiler makes wrong code.
# usage: selftest.sh KNAP
set -euo pipefail
export KNAP_CACHE_LIMIT=0
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT

report=$("$1" selftest cpu)
echo "$report"
[[ $(grep -c ' right$' <<<"$report") == 8 ]]
grep -Eq 'copy and sort +[0-9.e+]+ ms' <<<"$report"

# This compiler turns each exclusive or into an or.
cat >"$scratch/cc" <<'END'
#!/usr/bin/env bash
for word; do
  if [[ $word == *.c ]] && grep -q subgroups "$word"; then sed -i 's/ ^ / | /g' "$word"; fi
done
exec cc "$@"
END
chmod +x "$scratch/cc"
if report=$(KNAP_CC=$scratch/cc "$1" selftest cpu); then exit 1; fi
echo "$report"
grep -q 'subgroups *WRONG: element' <<<"$report"
