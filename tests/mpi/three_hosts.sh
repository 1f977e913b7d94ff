#!/usr/bin/env bash
# Runs the tests on three hosts that share only a network: namespaces that are joined by veth. Then
# kills a rank in the middle of a sort, which must end the whole job.
# usage: three_hosts.sh DYING_RANK TESTS [ARGUMENTS...]
set -euo pipefail

prefix=knap$$
# In a chroot, a namespace can be made but not entered.
if [[ $("$MPIEXEC" --version) != HYDRA* ]] || ! ip netns add "$prefix-hub" ||
  ! ip netns exec "$prefix-hub" true; then
  ip netns delete "$prefix-hub" 2>/dev/null || true
  echo 'Skipped: this needs MPICH, and the right to make and enter network namespaces'
  exit 77
fi
scratch=$(mktemp -d)
clean_up() {
  for name in hub 1 2 3; do
    ip netns pids "$prefix-$name" | xargs -r kill -9
    ip netns delete "$prefix-$name"
  done
  rm -r "$scratch"
}
trap clean_up EXIT

in_hub() { ip netns exec "$prefix-hub" "$@"; }
in_hub ip link add wire type bridge
in_hub ip address add 10.77.0.254/24 dev wire
in_hub ip link set wire up
for n in 1 2 3; do
  ip netns add "$prefix-$n"
  in_hub ip link add "port$n" type veth peer name wire netns "$prefix-$n"
  in_hub ip link set "port$n" master wire up
  ip -n "$prefix-$n" address add "10.77.0.$n/24" dev wire
  ip -n "$prefix-$n" link set wire up
  ip -n "$prefix-$n" link set lo up
done

# This takes the place of rsh, and gives each host its own name and shared memory too.
cat >"$scratch/rsh" <<END
#!/usr/bin/env bash
n=\${1##*.}
shift
exec ip netns exec "$prefix-\$n" unshare --uts --ipc sh -c "hostname host\$n && exec \$*"
END
chmod +x "$scratch/rsh"
on_hosts() {
  in_hub env UCX_TLS=self,tcp UCX_NET_DEVICES=wire timeout "$1" "$MPIEXEC" -launcher rsh \
    -launcher-exec "$scratch/rsh" -iface wire -hosts 10.77.0.1,10.77.0.2,10.77.0.3 -n 3 "${@:2}"
}

[[ $(on_hosts 20 hostname | sort | xargs) == 'host1 host2 host3' ]]
# Without MPI_Finalize, MPI keeps its memory, so only the other tests can look for leaks.
KNAP_TEST_NO_FINALIZE=1 LSAN_OPTIONS=detect_leaks=0 on_hosts 200 -disable-auto-cleanup "${@:2}"
for n in 1 2 3; do
  bytes=$(in_hub cat "/sys/class/net/port$n/statistics/rx_bytes")
  echo "host$n sent $bytes bytes"
  ((bytes > 100000))
done

status=0
output=$(on_hosts 100 "$1" 2>&1) || status=$?
echo "$output"
[[ $output == *'rank 1 dies'* && $output != *'the sort returned'* ]]
((status != 0 && status != 124))
sleep 1
[[ -z $(for n in 1 2 3; do ip netns pids "$prefix-$n"; done) ]]
