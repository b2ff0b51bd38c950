#!/bin/sh
# brio compare: its runs, its verification of files, and its errors.
# shellcheck source=test/measure/common.sh
. "${top_srcdir:?}/test/measure/common.sh"
export app="$top_builddir/test/measure/app"

# The script `job N ACTION COMMAND...` runs the command, and in the Nth run then the action.
cat >job <<'END'
#!/bin/sh
run_number=$1 action=$2
shift 2
echo >>runs
"$@" || exit
[ "$(wc -l <runs)" -ne "$run_number" ] || eval "$action"
END
chmod +x job
damage='printf X | dd of=out.dat bs=1 seek=5000 conv=notrunc 2>/dev/null'

test_equal_files() {
    echo unchanged >unrelated
    # shellcheck disable=SC2016 # expanded by the job
    printf 'one\ntwo\n' | expect_status 0 "$brio" compare --runs 2 --html 'a<b.html' -- \
        sh -c 'tr "\n" , && echo && "$LAUNCH" 2 "$app" </dev/null # <script>'
    grep implementation= out >order
    expect_lines order implementation=builtin implementation=brio implementation=builtin \
        implementation=brio
    [ "$(grep -c '^one,two,$' out)" = 4 ] || fail "not every run got the standard input"
    head -n 1 err | grep -q 'will run 4 times' || fail "the runs are not announced"
    expect_no_match err warning
    expect_match out '^2 ranks wrote 24.0 KiB in 6 calls and read 16.0 KiB in 4 calls\.$'
    [ "$(grep -Ec "^  (Brio|the MPI's own MPI-IO) +[0-9.]+ m?s \(.* to .*\)$" out)" = 4 ] ||
        fail "expected 4 medians with ranges"
    expect_match out '^Files: 1 equal in all 4 runs$'
    expect_match out 'could hide a lost write'
    [ "$(grep -c '<circle' 'a<b.html')" = 8 ] || fail "expected a circle for each run and metric"
    expect_no_match 'a<b.html' '<script'
    rm order
    expect_status 0 ls -A
    expect_lines out 'a<b.html' err out out.dat unrelated
}

test_damage_on_brio() {
    # shellcheck disable=SC2016 # expanded by the job
    expect_status 1 "$brio" compare --runs 2 --file side sh -c 'echo $BRIO_DISABLE >side; "$@"' sh \
        ../job 4 "$damage" "$LAUNCH" 1 "$app" stamp
    expect_match out 'side: differs between the two implementations'
    expect_match out '^Files: 2 DIFFERENT; 1 equal but for bytes that vary'
    expect_match out 'out.dat: differs in run 4 \(on Brio\), in up to 16 B, first in bytes 4992 to 5007$'
    expect_match out 'stamp.dat: equal but for up to 16 B of 8.0 KiB'
}

# The run is the first, which the others are compared with, and the file has a timestamp.
test_damage_on_builtin() {
    expect_status 1 "$brio" compare --runs 2 --file extra --file absent ../job 1 \
        'truncate -s 8000 stamp.dat; rm out.dat; echo >extra' "$LAUNCH" 1 "$app" stamp
    expect_match out "stamp.dat: differs in run 1 \(on the MPI's .* ranges from 8000 to 8192 bytes$"
    expect_match out 'out.dat: not written in run 1 '
    expect_match out 'absent: not compared: no such file'
    expect_match out '^Files: 2 DIFFERENT; 1 not compared; 1 equal in all'
}

test_errors() {
    echo unchanged >page.html
    for options in '--html page.html' '--html missing/page.html' '--runs 1' '--runs 2x' --unknown; do
        # shellcheck disable=SC2086 # a list of words
        expect_status 2 "$brio" compare $options touch ran
    done
    expect_status 2 "$brio" compare
    expect_status 2 env PMI_RANK=1 "$brio" compare touch ran
    expect_lines page.html unchanged
    expect_status 3 "$brio" compare ./missing
    expect_match err 'failed with status 127'
    expect_status 3 "$brio" compare true
    expect_match err 'run 1 of 6, .* left no measurement'
    expect_status 3 "$brio" compare "$LAUNCH" 1 env OMPI_COMM_WORLD_SIZE=3 "$app"
    expect_match err 'was measured on 1 of its 3 ranks'
    expect_status 3 "$brio" compare --no-verify "$LAUNCH" 1 env BRIO_DISABLE=1 "$app"
    expect_match err 'run 2 of 6, on Brio, had Brio in 0 of its 1 processes'
    # shellcheck disable=SC2016 # expanded by the job
    expect_status 143 "$brio" compare sh -c 'kill $PPID; exec sleep 60'
    expect_status 0 ls -A
    expect_lines out err out out.dat page.html
}

test_builtin_report() {
    expect_status 0 "$LAUNCH" 2 "$brio" run --builtin --report=totals.json "$app"
    expect_lines out implementation=builtin
    expect_match err '^  2 ranks wrote 24.0 KiB in 6 calls and read 16.0 KiB in 4 calls\.$'
    expect_match err ' 24.0 KiB +16.0 KiB +10  .*/out.dat$'
    expect_match totals.json '^\{"builtin":\{"ranks":2,.*"nanoseconds":[1-9].*"write":\{"calls":6,"bytes":24576\}'
    expect_status 0 ls -A
    expect_lines out err out out.dat totals.json
}

# A flush in MPI_Barrier takes 1 s, and is in no MPI-IO call. Only a lower bound is asserted.
test_flush_time() {
    "$MPICC" -D_GNU_SOURCE -rdynamic -o slow_flush "$top_srcdir/test/measure/slow_flush.c"
    expect_status 0 env BRIO_HINTS=brio_write_behind=true "$brio" compare --runs 2 --no-verify \
        "$LAUNCH" 1 ./slow_flush
    expect_match err 'run 2 took .*, with ([0-9.]+ s|[5-9][0-9]{2} ms) in I/O'
}

run_cases flush_time equal_files damage_on_brio damage_on_builtin errors builtin_report
