#!/usr/bin/env bash
# Runs a command where a kubelet can change nothing of the machine. It is the first process of new user, mount, PID,
# network, IPC and UTS namespaces, and the cluster ends with it. Any step that fails stops it.
set -euo pipefail

[[ $$ -eq 1 ]] || { echo "isolate.sh: not in a PID namespace of its own" >&2 && exit 2; }
mount --make-rshared /
for folder in /run /var/log /var/lib /opt; do
  mount -t tmpfs tmpfs "$folder"
done

cgroups="$(findmnt --noheadings --list --types cgroup,cgroup2 --output TARGET)"
for cgroup in $cgroups; do
  mount -o remount,bind,ro "$cgroup"
done

# The kubelet writes these unless they hold what it wants.
while read -r setting value; do
  echo "$value" >"/run/${setting//\//-}"
  mount --bind "/run/${setting//\//-}" "/proc/sys/$setting"
done <<'END'
vm/overcommit_memory 1
vm/panic_on_oom 0
kernel/panic 10
kernel/panic_on_oops 1
kernel/keys/root_maxkeys 1000000
kernel/keys/root_maxbytes 25000000
END

hostname node
ip link set lo up
ip link add node0 type bridge
ip address add 10.0.0.1/24 dev node0
ip link set node0 up
ip route add default dev node0

# The shell stays as the first process, and reaps what the containers leave.
"$@"
exit
