#!/bin/bash
# Runs a command on a one-node SLURM cluster that lives only as long as the command does. Needs root.
# The node has its own mounts, processes and loopback network, so it changes and reaches nothing outside.
# Where SLURM is not installed, Debian's packages are unpacked into a cache, and only the node sees them.
set -euo pipefail

if [ -z "${RACEGP_SLURM_NODE:-}" ]; then
    [ "$(id -u)" = 0 ] || { echo "SLURM's daemons need root." >&2; exit 1; }
    unpacked=${XDG_CACHE_HOME:-$HOME/.cache}/racegp/slurm
    RACEGP_SLURM_NODE=$(mktemp -d)
    trap 'rm -rf "$RACEGP_SLURM_NODE"' EXIT
    if ! command -v slurmctld > /dev/null && [ ! -d "$unpacked" ]; then
        apt-get update -qq
        apt-get install -qq --download-only --no-install-recommends -o Dir::Cache::archives="$RACEGP_SLURM_NODE" \
            -o APT::Sandbox::User=root slurmctld slurmd slurm-client munge iproute2
        mkdir -p "$unpacked.partial"
        for package in "$RACEGP_SLURM_NODE"/*.deb; do dpkg-deb -x "$package" "$unpacked.partial"; done
        for daemon in slurmctld slurmd slurmstepd; do ln -s "$daemon-wlm" "$unpacked.partial/usr/sbin/$daemon"; done
        mv "$unpacked.partial" "$unpacked"
    fi
    export RACEGP_SLURM_NODE unpacked
    unshare --mount --net --pid --fork --kill-child --mount-proc "$0" "$@"
    exit
fi

node=$RACEGP_SLURM_NODE
chmod 755 "$node"
mkdir -p "$node"/{etc/slurm,state,spool}
[ ! -d "$unpacked" ] || mount -t overlay overlay -o "lowerdir=$unpacked/usr:/usr" /usr
cat > "$node/etc/slurm/slurm.conf" <<END
ClusterName=racegp
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$node/munge.socket
StateSaveLocation=$node/state
SlurmdSpoolDir=$node/spool
SlurmctldPidFile=$node/slurmctld.pid
SlurmdPidFile=$node/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/affinity
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=16000 Features=fast
PartitionName=spare Nodes=ALL Default=YES State=UP
PartitionName=work Nodes=ALL State=UP
END
# Snakemake's plugin drops SLURM_CONF from the environment, so the file has to be in its usual place.
mount -t overlay overlay -o "lowerdir=$node/etc:/etc" /etc
ip link set lo up
ip address add 127.0.0.2/8 dev lo  # getaddrinfo refuses to answer on a host that has only 127.0.0.1

mungekey --create --keyfile="$node/munge.key"
munged --key-file="$node/munge.key" --socket="$node/munge.socket" --pid-file="$node/munge.pid" \
    --log-file="$node/munge.log" --seed-file="$node/munge.seed"
slurmctld -c -L "$node/slurmctld.log"
slurmd -N localhost -L "$node/slurmd.log"
for _ in $(seq 30); do
    if sinfo --noheader --format=%t | grep -qx idle; then
        "$@"
        exit
    fi
    sleep 1
done
cat "$node"/*.log >&2
exit 1
