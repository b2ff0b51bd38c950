#!/bin/sh
# Brio passes all of brio-conform: on one rank, on two ranks with threads, and on three without.
# shellcheck source=tools/conform/tests/common.sh
. "${top_srcdir:?}/tools/conform/tests/common.sh"

checks=$("$conform" --list | wc -l)
expect_all_pass() {
    conform 0 "$@" "$dir"
    expect_output '^Result: MPI-IO is safe here from one node'
    tail -n 1 "$out" | grep -Eqx '[0-9]+ passed, 0 failed' || fail "the last line is no count"
    # Two checks of the set-up come before those listed.
    [ "$(grep -Ec '^(ok|finding|skip) ' "$out")" -eq $((checks + 2)) ] || fail "checks are missing"
}

expect_all_pass 1
expect_output 'Not tested: anything between processes'
expect_all_pass 2 --threads
expect_no_output '^skip .*(thread|two ranks)'
expect_all_pass 3
