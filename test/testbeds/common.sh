# shellcheck shell=bash
# What the testbeds' test scripts share. Source this file, with the build's test/environment set.
#
# A script starts a testbed once, with itself as the command, and runs many jobs inside it. Each test
# prints one line that starts with "ok" or "FAIL"; summarise counts them.
set -u
: "${top_srcdir:?}" "${top_builddir:?}"
: "${MPI_HOST:?the testbeds need a build for one of the hosts of scripts/with-mpi}"
export testbeds=$top_srcdir/test/testbeds
export conform=$top_builddir/tools/conform/brio-conform
export scenario=$top_builddir/test/testbeds/scenario
export interleaved=$top_builddir/test/testbeds/interleaved

# check NAME COMMAND...: shows the command's output only if it fails, or if VERBOSE is set.
check() {
    local name=$1 start_time=$SECONDS result=ok output
    shift
    output=$("$@" 2>&1) || result=FAIL
    printf '%-5s %s (%d s)\n' $result "$name" $((SECONDS - start_time))
    [ $result = ok ] && [ -z "${VERBOSE:-}" ] || printf '      %s\n' "${output//$'\n'/$'\n'      }"
}

# in_testbed TESTBED ARGUMENT...: a testbed that does not end well is one more failure.
in_testbed() {
    "$testbeds/$1" "${@:2}" || echo "FAIL  $* ended with status $?"
}

summarise() {
    local line passed=0 failed=0
    while IFS= read -r line; do
        printf '%s\n' "$line"
        case $line in
        'ok '*) passed=$((passed + 1)) ;;
        'FAIL '*) failed=$((failed + 1)) ;;
        esac
    done
    echo "$passed passed, $failed failed"
    [ $failed = 0 ] && [ $passed != 0 ]
}

# The rest is for use inside a testbed.

job() {
    # Ranks that spin must not starve the servers that they are waiting for.
    timeout -k 5 "${JOB_TIMEOUT:-300}" nice mpi-job "$MPI_HOST" "$@" </dev/null
}

# property CASES ARGUMENT...: SEED and CASES in the environment override the defaults.
property() {
    job "$top_builddir/test/mpi/property" --cases "${CASES:-$1}" ${SEED:+--seed "$SEED"} "${@:2}" \
        "$(mktemp -d -p "$TEST_DIR")"
}

# visibility CASES PATTERN: those of the cache's cases that match, with so many random programs.
visibility() {
    CASES=${CASES:-$1} job "$top_builddir/test/cache/cache" --threads --only "$2" \
        "$(mktemp -d -p "$TEST_DIR")"
}

# hdf5_visibility GROUPS: with the default settings. Debian has HDF5 for its own MPIs only.
hdf5_visibility() {
    # shellcheck disable=SC2046 # the flags are a list of words
    "${MPICC:?}" -o "$NODES_RUN/hdf5" "$top_srcdir/test/cache/hdf5.c" \
        $(pkg-config --cflags --libs "hdf5-${MPI_FAMILY:?}") &&
        job env LD_PRELOAD="$BRIO_LIBRARY" "$NODES_RUN/hdf5" "$TEST_DIR/f.h5" "$1"
}

# What a rank wrote is seen by another once an MPI call has ordered the two.
check_visibility() {
    check "every MPI call makes writes visible" visibility "$1" 'ordering|receive_invalidates|random|at_a_sync'
    [[ $MPI_HOST != *4 ]] || check "HDF5's metadata and fill values" hdf5_visibility 200
}

# With threads the locks go by messages, which refresh no client's cache as a byte-range lock does.
check_lock_manager() {
    check "atomic mode and the shared pointer under the lock manager" expect_conform_output 0 \
        'brio_lock_manager=true' ' 0 failed' -- --timeout 300 --threads --only 'atomic|shared'
}

# expect_conform_output STATUS PATTERN... -- ARGUMENT...: some line of the output matches each pattern.
expect_conform_output() {
    local expected=$1 status=0 patterns=() pattern output
    shift
    while [ "$1" != -- ]; do patterns+=("$1"); shift; done
    output=$(job "$conform" "${@:2}" "$TEST_DIR" 2>&1) || status=$?
    grep -v '^ok ' <<<"$output"
    [ "$status" = "$expected" ] || { echo "expected status $expected, got $status"; return 1; }
    for pattern in "${patterns[@]}"; do
        grep -Eq "$pattern" <<<"$output" || { echo "no line matches: $pattern"; return 1; }
    done
    ! compgen -G "$TEST_DIR/brio-conform.*"
}
