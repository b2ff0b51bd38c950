#!/bin/sh
# brio run --report: one summary for a job however it ends, or the reason why there is none.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
brio=${top_builddir:?}/tools/brio job=$top_builddir/test/report/job
! "$brio" report /dev/null 2>&1 | grep -q 'without Jansson' || skip "needs Jansson"
[ -z "$runtime" ] || skip "a sanitizer's runtime cannot be preloaded into the shell"
mkdir out

# expect_exit STATUS TEXT COMMAND...: the pipe stays open until the summary is printed and the spool gone.
expect_exit() {
    expected=$1 text=$2
    shift 2
    { "$@" 2>&1 >stdout && echo 0 >status || echo $? >status; } | cat >stderr
    [ "$expected" = any ] || [ "$(cat status)" = "$expected" ] || fail "$* gave $(cat status)"
    grep -qF "$text" stderr || fail "$* did not say '$text': $(cat stderr)"
    [ -z "$(find . -name '.brio-report*')" ] || fail "$* left its spool"
}

echo "== the files of all ranks are in one summary, which brio report repeats"
expect_exit 0 'out/rank*.step* (9 files)' "${LAUNCH:?}" 3 "$brio" run --report=io.jsonl "$job"
[ "$(wc -l <io.jsonl)" = 9 ] || fail "not one line for each close"
"$brio" report io.jsonl | sed 2d >again
sed -n "/^Brio's report/,\$p" stderr | sed 2d | diff - again

echo "== a job that is killed"
rm io.jsonl
{ "$LAUNCH" 2 "$brio" run --report=io.jsonl "$job" abort 2>&1 || :; } | cat
"$brio" report io.jsonl | tr -d '\n' | grep 'up to its last close.*(6 files)'
# shellcheck disable=SC2016 # for the inner shell
expect_exit 137 'terminated by a signal (Killed)' "$brio" run --report sh -c 'kill -9 $PPID; exec sleep 9'

echo "== a file that is open at the exit"
expect_exit any 'exited with 1 file open' "$LAUNCH" 1 "$brio" run --report "$job" last-unclosed
grep -F '(4 files)' stderr
expect_exit any 'exited with 1 file open' "$LAUNCH" 1 "$brio" run --report "$job" quick-exit
expect_exit 0 '(4 files)' "$LAUNCH" 1 "$brio" run --report "$job" finalized
! grep 'exited with' stderr || fail "MPI_Finalize had closed the file"

echo "== a job that reaches its time limit: the ranks' records of its open file are combined"
rm io.jsonl
expect_exit any 'ended by a signal (Terminated) with 1' \
    "$LAUNCH" 3 "$brio" run --report=io.jsonl "$job" terminated
"$brio" report --all --html page.html io.jsonl | tr -s ' \n' '  ' >again
grep 'file open\. It wrote 37.5 KiB in 600 calls.* 1 open of 1 file.*\[interleaved-writes\]' again
head -n 1 io.jsonl | "$brio" report --all - | tr -s ' \n' '  ' | grep '2 ranks left no record.*No check'

echo "== many ranks with their own files do not lock the report, and lose no record"
rm io.jsonl
expect_exit 0 '(27 files)' env BRIO_DEBUG=lock "$LAUNCH" 9 "$brio" run --report=io.jsonl "$job"
[ "$(wc -l <io.jsonl)" = 27 ] || fail "not one line for each close"
[ ! -e io.jsonl.brio-shards ] || fail "the shards remain"
# Rank 0 locks for its 3 records, its exit time and the node's shard.
[ "$(grep -c 'report lock: .*io.jsonl' stderr)" = 5 ] || fail "$(grep 'report lock' stderr)"
mkdir killed.jsonl.brio-shards
head -n 20 io.jsonl >killed.jsonl.brio-shards/1@first
tail -n 7 io.jsonl >killed.jsonl.brio-shards/1@second
"$brio" report killed.jsonl | grep -F '(27 files)'

echo "== no I/O through Brio"
expect_exit 0 'opened no file with MPI_File_open' "$LAUNCH" 2 "$brio" run --report "$job" idle
[ "$(grep -c 'no I/O' stderr)" = 1 ] || fail "a rank other than 0 printed the message"
expect_exit 0 'did not start MPI with Brio' "$brio" run --report true
expect_exit 7 'failed with status 7' "$brio" run --report sh -c 'exit 7'
expect_exit 127 'cannot run' "$brio" run --report ./absent

echo "== signals reach the application"
# shellcheck disable=SC2016 # for the inner shell
expect_exit 5 'status 5' "$brio" run --report sh -c \
    'trap "exit 5" USR1; kill -USR1 $PPID; while :; do sleep 0.05; done'
BRIO=$brio "$python" "$top_srcdir/test/report/signals.py"
