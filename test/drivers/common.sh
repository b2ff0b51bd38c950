# shellcheck shell=sh
# Sourced by the tests of drivers. Needs test/environment.

# use_mock DIRECTORY: makes the mock's mounts there. $preload is then for LD_PRELOAD.
use_mock() {
    MOCK=$(realpath "$1")
    for kind in state lustre lustre-old lustre-old-servers lustre-refusing gpfs gpfs-refusing \
        beegfs beegfs-refusing orangefs dvs afs 9p dfuse wekafs unknown userspace; do
        mkdir -p "$MOCK/$kind"
    done
    pools=$MOCK/proc/fs/lustre/lov/mock-clilov-ffff0000/pools
    mkdir -p "$pools"
    printf 'mock-OST000%d_UUID\n' 1 2 3 >"$pools/disk"
    modules=${top_builddir:?}/test/drivers/.libs
    # A sanitizer's runtime must be loaded first.
    preload="$(ldd "${BRIO_LIBRARY:?}" | awk '/lib[at]san/ { print $3 }') $modules/mock.so"
    export MOCK preload LD_LIBRARY_PATH="$modules${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
}
