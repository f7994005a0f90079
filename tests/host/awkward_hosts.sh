#!/usr/bin/env bash
# Runs a command as two Slurm tasks, or TASKS_PER_HOST, on each of two hosts whose only shared network is IPv6. Their
# best-looking interface leads nowhere, and their container bridges have the same address.
# Run it in new network and mount namespaces, which take everything with them.
set -euo pipefail

mount -t tmpfs none /run
ip netns add host0
ip netns add host1
ip link add eth0 netns host0 type veth peer name eth0 netns host1
for host in 0 1; do
  ip -n "host$host" -batch - <<END
link set lo up
link add ib0 type veth peer name docker0
address add 10.0.0.$((host + 1))/24 dev ib0
address add 172.17.0.1/16 dev docker0
address add fd00::$((host + 1))/64 dev eth0 nodad
link set ib0 up
link set docker0 up
link set eth0 up
END
done

each=${TASKS_PER_HOST:-2}
export SLURM_JOB_ID=$$ SLURM_STEP_NUM_TASKS=$((2 * each)) SLURM_STEP_NUM_NODES=2
tasks=()
for ((rank = 0; rank < 2 * each; rank++)); do
  SLURM_PROCID=$rank ip netns exec "host$((rank / each))" "$@" &
  tasks+=($!)
done
status=0
for task in "${tasks[@]}"; do wait "$task" || status=1; done
exit "$status"
