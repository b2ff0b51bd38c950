# shellcheck shell=sh disable=SC2034
# What the tests of an installed copy share. They run in a scratch directory of their own.
set -eu
: "${top_srcdir:?}" "${top_builddir:?}"
root='' bindir='' libdir='' includedir='' mandir='' moduledir='' brio='' static=''
# shellcheck source=/dev/null
. "$top_builddir/test/install/installed"
library=$libdir/libbrio.so.1
core=$(echo "$libdir"/brio/*/libbrio-core.so)
sources=$top_srcdir/test/install
version=$(sed -n 's/^#define BRIO_VERSION "\(.*\)"/\1/p' "$top_srcdir/include/brio.h")

# The options of the `make check` above are not meant for the builds that the tests start.
unset MAKEFLAGS MFLAGS MAKELEVEL
export LC_ALL=C

scratch=$(mktemp -d "$top_builddir/test/install/scratch.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# expect_status STATUS COMMAND...: runs it with its output in the files `out` and `err`.
expect_status() {
    expected=$1 actual=0
    shift
    echo "+ $*"
    "$@" >out 2>err || actual=$?
    cat out err
    [ "$actual" -eq "$expected" ] || fail "the status is $actual, not $expected"
}

# expect_match FILE PATTERN, expect_no_match FILE PATTERN: for an extended regular expression.
expect_match() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks /$2/"
}

expect_no_match() {
    ! grep -E -- "$2" "$1" || fail "$1 has /$2/"
}

# expect_lines FILE LINE...: the file is exactly these lines.
expect_lines() {
    file=$1
    shift
    { [ $# -eq 0 ] || printf '%s\n' "$@"; } | diff - "$file" || fail "$file differs"
}

# expect_brio_io COMMAND...: it runs consumer/app.c or app.f90 on one rank, and Brio does the I/O.
expect_brio_io() {
    expect_status 0 "$LAUNCH" 1 "$@"
    expect_match out "^brio_version=$version\$"
}

# find_mpi_library PROGRAM: the path at which the loader finds its MPI library.
find_mpi_library() {
    ldd "$1" | awk '$1 ~ /^libmpi/ { print $3; exit }'
}
