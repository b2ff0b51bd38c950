#!/bin/sh
# A full disk and a full /dev/shm, on small mounts that only this test sees.
if [ "${1:-}" != --inside ]; then
    [ "$(id -u)" -eq 0 ] || as_root=--map-root-user
    unshare ${as_root:+"$as_root"} --mount mount -t tmpfs none /dev/shm || {
        echo "SKIP: private mounts are not allowed"
        exit 77
    }
    exec unshare ${as_root:+"$as_root"} --mount "$0" --inside
fi
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

mount -t tmpfs -o size=16m none "$scratch"
trap 'umount -l "$scratch"; rmdir "$scratch"' EXIT
mount -t tmpfs -o size=64m none /dev/shm
export BRIO_TEST_SMALL_MOUNTS=1
job 2 faults/resource_failures --only '^full_'

# Only here can no other job's segment be taken for one that this job left.
job 2 faults/killed write || echo "-- the job was killed, as it should be"
"$top_builddir/test/faults/killed" check "$scratch"
left=$(find /dev/shm -mindepth 1 ! -name 'mpich_shm_*') # MPICH 5 leaves that one itself
[ -z "$left" ] || { echo "FAIL: left in /dev/shm: $left" >&2; exit 1; }
