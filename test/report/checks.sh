#!/bin/sh
# Each check fires for its faulty program and not for the fixed one. Then, on those records,
#
# the summary, the page and damaged reports.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
brio=${top_builddir:?}/tools/brio
! "$brio" report /dev/null 2>&1 | grep -q 'without Jansson' || skip "needs Jansson"

# shellcheck source=test/drivers/common.sh
. "$top_srcdir/test/drivers/common.sh"
mkdir mounts
use_mock mounts
"${LAUNCH:?}" 2 env LD_PRELOAD="$preload" "$top_builddir/test/report/programs"

checks=$(sed -n 's/^    {"\([a-z-]*\)",.*/\1/p' "$top_srcdir"/tools/report/checks_*.c)
[ "$(echo "$checks" | wc -l)" -ge 20 ] || fail "found only these checks: $checks"
for check in $checks; do
    grep -qF "\`$check\`" "$top_srcdir/docs/report.md" || fail "the manual lacks $check"
    [ "$check" != small-direct-calls ] || [ ! -e no-direct ] || continue
    "$brio" report --all "$check.faulty.jsonl" >faulty
    "$brio" report --all "$check.fixed.jsonl" >fixed
    grep -qF "[$check]" faulty || fail "$check missed its program: $(cat faulty)"

    # A busy machine can delay a rank of any program.
    if grep '^ *[0-9]*\. .*\]$' fixed | grep -Fv -e '[late-rank]' -e '[slow-rank]' ||
        grep -qF "[$check]" fixed; then
        fail "the fixed program of $check got advice: $(cat fixed)"
    fi
done

BRIO=$brio "$python" "$top_srcdir/test/report/tool.py"
