# shellcheck shell=sh
# Sourced by the tests that preload Brio into other programs. Moves into a scratch directory.

scratch=$(mktemp -d "${TMPDIR:-/tmp}/brio-test.XXXXXX")
trap 'cd / && rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
cd "$scratch" || exit 99

# Debian's own interpreter, for which its packages are built.
python=${PYTHON:-/usr/bin/python3}
export PYTHONDONTWRITEBYTECODE=1

# A sanitizer's runtime must be loaded first. What other projects leak is not tested here.
runtime=$(ldd "${BRIO_LIBRARY:?}" | awk '/lib[at]san/ { print $3 }')
export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}detect_leaks=0"

skip() {
    echo "skipped: $*"
    exit 77
}

fail() {
    echo "FAIL: $*" >&2
    exit 1
}

find_mpi_library() {
    ldd "$1" | awk '$1 ~ /^libmpi(ch|_abi)?\.so/ { print $3 }' | xargs -r realpath
}

# uses_this_mpi FILE: whether a program or library is linked with the same MPI as Brio.
uses_this_mpi() {
    [ -f "$1" ] &&
        [ "$(find_mpi_library "$1")" = "$(find_mpi_library "${top_builddir:?}/examples/ghost3d")" ]
}

# require_python MODULE...: skips the test without these and an mpi4py for this MPI.
require_python() {
    extension=$("$python" -c '
import importlib.util, sys
if all(map(importlib.util.find_spec, sys.argv[1:])):
    print(importlib.util.find_spec("mpi4py.MPI").origin)' mpi4py "$@") || :
    uses_this_mpi "$extension" || skip "needs mpi4py $* for ${MPI_NAME:?}"
}

# require_package NAME LIBRARY: skips the test unless pkg-config has a build of it for this MPI.
require_package() {
    options=$(pkg-config --libs-only-L "$1") || skip "needs $1"
    for directory in $options "$(dirname "$("${MPICC:?}" -print-file-name="$2")")"; do
        ! uses_this_mpi "${directory#-L}/$2" || return 0
    done
    skip "needs $1 for ${MPI_NAME:?}"
}

# build_client PACKAGE NAME: compiles test/clients/NAME.c, without Brio.
build_client() {
    # shellcheck disable=SC2046 # the flags are a list of words
    "${MPICC:?}" -Wall -Wextra -o "${2##*/}" "${top_srcdir:?}/test/clients/$2.c" \
        $(pkg-config --cflags --libs "$1")
}

# run_preloaded N COMMAND...: runs N ranks on Brio, which writes its report to report.json.
run_preloaded() {
    ranks=$1
    shift
    rm -f report.json
    "${LAUNCH:?}" "$ranks" env LD_PRELOAD="$runtime ${profiler:-} $BRIO_LIBRARY" \
        BRIO_REPORT="$scratch/report.json" "$@"
}

# expect_recorded_io FILE read|write collective|independent: the report has such calls.
expect_recorded_io() {
    pattern="\"$2\":{\"interleaved\":[a-z]*,\(\"independent\":{[^}]*},\)\?"
    grep -F "\"file\":\"$1\"" report.json |
        grep -q "$pattern\"$3\":{\"calls\":[0-9]*,\"bytes\":[1-9]" ||
        fail "Brio's report has no $3 $2 of $1: $(grep -F "$1" report.json)"
}

# run_with_and_without_builtin_io COMMAND...: runs it,
# and on Open MPI again with its own MPI-IO disabled.
run_with_and_without_builtin_io() {
    "$@"
    [ "${MPI_FAMILY:?}" = openmpi ] || return 0
    export OMPI_MCA_io=^ompio,romio321,romio341
    "$@"
    unset OMPI_MCA_io
}

# expect_sequence COUNT: standard input has the numbers from 0 to COUNT - 1, between blanks or commas.
expect_sequence() {
    tr -s ', ' '\n' | awk -v count="$1" '
        NF && $1 != seen++ { wrong++ }
        END { exit wrong || seen != count }' || fail "not the numbers below $1 in order"
}
