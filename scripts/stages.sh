# shellcheck shell=sh
# Runs commands as named stages, and counts what passed. Source this from the top of the tree.
passed=0 failed=0
logs=$PWD/build/logs
mkdir -p "$logs"

# count_in LOG STATUS: adds to the totals. A log whose last line is "N passed, N failed" counts as
# that many tests, any other as one. Fails if one failed.
count_in() {
    counts=$(sed -n '$s/^\([0-9][0-9]*\) passed, \([0-9][0-9]*\) failed$/\1 \2/p' "$1")
    : "${counts:=$(($2 == 0)) 0}"
    count_failed=${counts#* }
    [ "$2" -eq 0 ] || [ "$count_failed" -gt 0 ] || count_failed=1
    passed=$((passed + ${counts% *})) failed=$((failed + count_failed))
    [ "$count_failed" -eq 0 ]
}

# stage NAME COMMAND...: prints one line with the outcome and the time, then each skip with its
# reason, or the output of a failure. Skips are also added to $logs/skips.
stage() {
    stage_name=$1 stage_start=$(date +%s) stage_outcome=ok
    stage_log=$logs/$(printf %s "$1" | tr -c 'A-Za-z0-9' -).log
    shift
    ("$@") >"$stage_log" 2>&1 </dev/null
    count_in "$stage_log" $? || stage_outcome=FAILED

    printf '%-7s %4d s  %s\n' $stage_outcome $(($(date +%s) - stage_start)) "$stage_name"
    if [ $stage_outcome = FAILED ]; then
        tail -n 600 "$stage_log" | sed 's/^/    | /'
        return 1
    fi
    # What the command's own stages printed.
    grep -E '^ *((ok|FAILED) +[0-9]+ s  |skip    in )' "$stage_log" | sed 's/^/    /'
    # Automake's "SKIP: test/name.sh" has no reason; scripts/list-skips gives that a line of its own.
    sed -En '/^SKIP: [^ ]*$/d; s/^(SKIP|skipped): //p' "$stage_log" | sort -u |
        while IFS= read -r stage_skip; do
            printf '%s: %s\n' "$stage_name" "$stage_skip" >>"$logs/skips"
            printf '    skip    in %s\n' "$stage_skip"
        done
}

count_apart() {
    passed=0 failed=0
    "$@"
    summary
}

# beside COMMAND...: starts a command that runs stages, and goes on. One can run at a time.
beside() {
    count_apart "$@" >"$logs/beside.log" 2>&1 &
    beside_process=$!
}

# rejoin: waits for that command, prints its stages and counts them. Fails if one failed.
rejoin() {
    wait "$beside_process"
    beside_status=$?
    sed '$d' "$logs/beside.log"
    count_in "$logs/beside.log" $beside_status
}

# only_expected_skips LIST: fails if $logs/skips has a line that no pattern in LIST matches whole.
only_expected_skips() {
    touch "$logs/skips"
    grep -Ev '^(#|$)' "$1" | grep -Evxf - "$logs/skips" | sed 's/^/not expected: /' | { ! grep .; }
}

# summary: prints the last line, and fails unless all passed.
summary() {
    echo "$passed passed, $failed failed"
    [ "$failed" -eq 0 ]
}
