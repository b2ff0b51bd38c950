# shellcheck shell=sh
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"

# run_cases NAME...: runs each test_NAME in its own directory. They mostly wait, so concurrently.
run_cases() {
    processes='' failures=''
    for name; do
        mkdir "$name"
        (cd "$name" && "test_$name") >"$name.log" 2>&1 &
        processes="$processes $name:$!"
    done
    for process in $processes; do
        wait "${process#*:}" || failures="$failures ${process%:*}"
        cat "${process%:*}.log"
    done
    [ -z "$failures" ] || fail "the cases$failures"
}
