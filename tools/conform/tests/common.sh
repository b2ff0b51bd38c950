# shellcheck shell=sh
# What the tests of brio-conform share. Source this file.
set -eu
: "${top_builddir:?}" "${LAUNCH:?}"
conform=$top_builddir/tools/conform/brio-conform
work=$(mktemp -d)
trap 'chmod -R u+rwx "$work"; rm -rf "$work"' EXIT
dir=$work/dir out=$work/out
mkdir "$dir"
# Open MPI would otherwise linger for two seconds after each job that fails.
export OMPI_MCA_odls_base_sigkill_timeout=0

fail() {
    echo "FAIL: $*"
    exit 1
}

# expect_status STATUS COMMAND...: runs the command, with all its output in $out.
expect_status() {
    expected=$1 status=0
    shift
    echo "+ $*"
    "$@" >"$out" 2>&1 || status=$?
    cat "$out"
    [ "$status" -eq "$expected" ] || fail "exit status: expected $expected, got $status"
}

# conform STATUS RANKS ARGUMENT...
conform() {
    expected_status=$1 ranks=$2
    shift 2
    expect_status "$expected_status" "$LAUNCH" "$ranks" "$conform" "$@"
    [ -z "$(ls -A "$dir")" ] || fail "left behind: $(ls -A "$dir")"
}

expect_output() {
    grep -Eq -- "$1" "$out" || fail "no line matches: $1"
}

expect_no_output() {
    ! grep -Eq -- "$1" "$out" || fail "a line matches: $1"
}
