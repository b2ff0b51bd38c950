#!/bin/sh
# brio-conform can fail: on an unusable directory, and with faults injected into MPI-IO.
# shellcheck source=tools/conform/tests/common.sh
. "${top_srcdir:?}/tools/conform/tests/common.sh"

conform 1 2 "$work/missing"
expect_output "^Result: nothing could be tested: .*missing' does not exist"
expect_output '^0 passed, 1 failed$'
conform 1 1 "$out"
expect_output 'is not a directory'
conform 2 1 --json "$work/missing/json" "$dir"
expect_output "cannot write '.*missing/json'"

conform 1 1 --driver nonesuch "$dir"
expect_output '^Result: nothing could be tested: .*nonesuch'
expect_output '^1 passed, 1 failed$'

chmod a-w "$dir"
unprivileged=
[ "$(id -u)" -ne 0 ] || unprivileged='setpriv --bounding-set=-dac_override'
# shellcheck disable=SC2086 # a list of words
expect_status 1 "$LAUNCH" 1 $unprivileged "$conform" "$dir"
expect_output 'is read-only for this user'
chmod u+w "$dir"

conform=$top_builddir/tools/conform/tests/with_faults

# Wrong bytes, and a failure on one rank only, leave the following checks to run.
export INJECTED_FAULT=corrupt
conform 1 2 --only '^access\.(write_at|write_all)$|^file\.delete$|^view\.default$' \
    --json "$work/json" --junit "$work/xml" "$dir"
expect_output '^FAIL +file\.delete .*expected MPI_SUCCESS, got MPI_ERR_IO'
expect_output '^FAIL +access\.write_at +14\.4\.2 .*byte [0-9]+ of the file: expected 0x.., got 0x..'
expect_output '^ok +access\.write_all '
expect_output '^Result: MPI-IO is NOT safe'
expect_output '^  Unsafe: reading and writing'
expect_output '^3 passed, 3 failed$'
grep -q '"name": "access.write_at", .*"result": "failed"' "$work/json" || fail "JSON has no failure"
[ "$(grep -c '<failure message=' "$work/xml")" -eq 3 ] || fail "JUnit lacks the failures"

# Writes that wait for the close, as in a client's cache, are caught by every way of ordering.
export INJECTED_FAULT=cache
conform 1 2 --only '^visibility' "$dir"
for ordering in barrier broadcast message request second-handle; do
    expect_output "^FAIL +visibility\.$ordering "
done
expect_output '^  Unsafe: HDF5'

# A weak filesystem fails the driver that trusts it, and is a finding for one that does not.
export INJECTED_FAULT=locks
conform 1 1 --only 'locks-exclude' "$dir"
expect_output '^FAIL +fs\.locks-exclude'
expect_output 'Unsafe: byte-range locks do not exclude'
expect_output 'Fix: set the hint brio_driver=failsafe'
conform 0 1 --only 'locks-exclude' --driver failsafe "$dir"
expect_output '^finding +fs\.locks-exclude'

# The launcher kills the other ranks, so its exit status can be anything but 0.
expect_early_exit() {
    export INJECTED_FAULT="$1"
    ! "$LAUNCH" 2 "$conform" --timeout "$2" --only '^file\.(preallocate|get-size)$' "$dir" \
        >"$out" 2>&1 || fail "exit status 0 after a $1"
    cat "$out"
    expect_output "^FAIL +file\.preallocate .*$3"
    expect_output "To run the rest, add --skip '\^file.preallocate\\$'"
    expect_output '^2 passed, 1 failed$'
    [ -z "$(ls -A "$dir")" ] || fail "files are left after a $1"
}
expect_early_exit abort 60 'got a signal'
expect_early_exit hang 3 'hangs'
export INJECTED_FAULT=kill
! "$LAUNCH" 2 "$conform" --only '^file\.(preallocate|get-size)$' "$dir" >"$out" 2>&1 ||
    fail "exit status 0 after SIGTERM"
expect_output 'The job was killed \(Terminated\)'
expect_output '^2 passed, 0 failed$'
! grep -i 'NOT safe\|Unsafe:\|is safe here' "$out" || fail "a killed run has a result"
export INJECTED_FAULT=hang
conform 0 2 --only '^file\.(preallocate|get-size)$' --skip '^file.preallocate$' "$dir"
