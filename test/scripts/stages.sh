#!/bin/sh
# CI's bookkeeping loses no failure and no skip, also of a stage within another or beside it.
set -u
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit
# shellcheck source=scripts/stages.sh
. "${top_srcdir:?}/scripts/stages.sh"

fail() {
    echo "FAIL: $*"
    sed 's/^/| /' out
    exit 1
}

echo ':test-result: SKIP' | tee silent.trs >whole.trs
echo ':test-result: PASS' >part.trs
echo 'skipped: needs a tool' >whole.log
printf 'PASS: one\nSKIP: two: needs root\n' >part.log
: >silent.log

inner() {
    passed=0 failed=0
    stage inner "$top_srcdir/scripts/list-skips" whole.log part.log silent.log
    stage automake echo 'SKIP: whole.sh'
    summary
}
{
    beside stage crashes sh -c 'echo 3 passed, 0 failed; exit 1'
    stage outer inner
    ! rejoin || fail "a failure beside the others was lost"
    ! summary || fail "the summary passes"
} >out
for line in 'skip    in whole: needs a tool' 'skip    in part: two: needs root' \
    'skip    in silent: no reason was given' '^FAILED .* crashes' '^5 passed, 1 failed$'; do
    [ "$(grep -c "$line" out)" -eq 1 ] || fail "expected once: $line"
done

printf '# why\n\ninner: (whole|silent): .*\n' >expected
! only_expected_skips expected >out || fail "an unexpected skip passes"
[ "$(cat out)" = 'not expected: inner: part: two: needs root' ] || fail "the wrong skips are named"
echo '.*: needs root' >>expected
only_expected_skips expected >out || fail "expected skips fail"
