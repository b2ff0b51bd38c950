#!/bin/sh
# brio-conform's options and outputs.
# shellcheck source=tools/conform/tests/common.sh
. "${top_srcdir:?}/tools/conform/tests/common.sh"

expect_status 0 "$conform" --version
expect_output '^brio-conform [0-9]'
expect_status 0 "$conform" --help
for option in list only skip driver hint builtin threads timeout json junit help version; do
    expect_output "^  --$option "
    grep -qF -- "\\-\\-$option" "$top_srcdir/tools/conform/brio-conform.1" ||
        fail "the man page lacks --$option"
done

expect_status 0 "$conform" --list
for section in posix '14\.2' '14\.3' '14\.4' '14\.5' '14\.6' '14\.7' '14\.8'; do
    expect_output "^[^ ]+ +$section"
done
[ -z "$(cut -d ' ' -f 1 "$out" | sort | uniq -d)" ] || fail "two checks have one name"
expect_status 0 "$conform" --list --only '^14\.7$' --only darray --skip inherited
[ "$(cut -d ' ' -f 1 "$out" | xargs)" = "view.darray error.default-handler error.handler" ] ||
    fail "wrong selection"

expect_usage_error() {
    message=$1
    shift
    expect_status 2 "$conform" "$@"
    expect_output "^brio-conform: .*$message"
}
expect_usage_error 'name the directory'
expect_usage_error 'one too many' "$dir" "$dir"
expect_usage_error "unknown option '--frob'" --frob "$dir"
expect_usage_error "unknown option '-x'" -xy "$dir"
expect_usage_error 'needs a value' "$dir" --json
expect_usage_error 'needs a name' --driver '' "$dir"
expect_usage_error 'cannot go with --builtin' --driver nfs --builtin "$dir"
expect_usage_error 'KEY=VALUE' --hint cb_nodes "$dir"
expect_usage_error 'positive number' --timeout 0 "$dir"
expect_usage_error 'not a regular expression' --only '(' "$dir"
expect_usage_error 'no check matches' --only nonesuch "$dir"

# Quotes, markup, a control character and a byte that is not UTF-8 must not break either format.
dir=$work/$(printf 'a "b" <&\\ \001\377\303\251')
mkdir "$dir"
conform 0 2 --driver failsafe --hint cb_nodes=1 --only '^view\.(get|darray)$' --only one-file \
    --json "$work/json" --junit "$work/xml" "$dir"
expect_output 'Driver: failsafe, forced by --driver'
expect_output '^Result: the chosen checks found nothing unsafe'
expect_output 'Not tested: behaviour across nodes'
expect_output '^  Hints:.* cb_nodes=1'
expect_output "^  Kernel: Linux $(uname -r | cut -d . -f 1)"
expect_output '^4 passed, 0 failed$'
python3 - "$work" <<'END'
import json, sys, xml.etree.ElementTree as xml
report = json.load(open(sys.argv[1] + "/json", encoding="utf-8"))
assert report["directory"].endswith('/a "b" <&\\ \ufffd\ufffd\xe9'), report["directory"]
assert [report[key] for key in ("driver", "ranks", "passed", "failed", "skipped")] == \
    ["failsafe", 2, 4, 0, 1]
assert [(check["name"], check["section"], check["result"]) for check in report["checks"][3:]] == \
    [("view.darray", "14.3", "passed"), ("thread.one-file", "11.6", "skipped")]
suite = xml.parse(sys.argv[1] + "/xml").find("testsuite")
assert (suite.get("tests"), suite.get("failures"), len(suite.findall("testcase"))) == ("5", "0", 5)
assert suite.find("testcase/skipped").get("message") == "needs --threads"
assert suite.find("properties/property[@name='directory']").get("value") == report["directory"]
END

# The MPI library serves --builtin, even if Brio is preloaded as well as linked.
conform 0 2 --builtin --only '^access\.iwrite_at$|senseless' "$dir"
expect_output '^ok +setup\.library'
expect_output '^skip +file\.senseless-hints'
expect_output "Driver: none of Brio's"
expect_status 0 "$LAUNCH" 1 env LD_PRELOAD="${BRIO_LIBRARY:?}" "$conform" --builtin \
    --only '^file\.create$' "$dir"
expect_output '^ok +setup\.library'
