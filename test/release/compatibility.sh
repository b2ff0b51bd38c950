#!/bin/sh
# Each release's interface still works: its names, hints, variables, flags, report keys and files.
#
# Each release has a directory here, so this needs no history. check-release also runs it on the
# last release itself, by setting these three variables and BRIO_LIBRARY.
#
# 1.0 has format version 1: the representation "internal" and the JSON record.
# 1.1 has format version 2, which adds the record's job keys.
set -eu
: "${BRIO:=${top_builddir:?}/tools/brio}" "${CONFORM:=$top_builddir/tools/conform/brio-conform}"
: "${LINKED_CLIENT:=$top_builddir/test/release/linked}"
unlinked_client=$top_builddir/test/release/preloaded
releases=${top_srcdir:?}/test/release
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C

fail() {
    echo "FAIL: $*"
    exit 1
}

list_exports() {
    nm -D --defined-only "$1" | awk '{ sub(/@.*/, "", $3); print $3 }' | sort -u
}

readelf -d "${BRIO_LIBRARY:?}" | grep -F 'soname: [libbrio.so.1]' || fail "the soname has changed"
list_exports "$(ldd "$unlinked_client" | awk '$1 ~ /^libmpi/ { print $3; exit }')" >mpi-names
grep -qx MPI_Init mpi-names || fail "the MPI library was not found"
awk 'NR == FNR { in_mpi[$1]; next }
    FNR == 1 { absent = 0 }
    /^#/ { next }
    $1 == "if" { absent = 0; for (i = 2; i <= NF; i++) absent += !($i in in_mpi); next }
    !absent { for (i = 1; i <= NF; i++) { print $i; if ($i ~ /^MPI/) print "P" $i } }
' mpi-names "$releases"/*/symbols.txt | sort >released
list_exports "$BRIO_LIBRARY" | comm -13 - released | grep . && fail "those names are not exported"
echo "$(wc -l <released) names are still exported"

expect_same_files() {
    for datarep in native internal external32; do
        cmp "$release/$datarep.dat" $datarep.dat || fail "$datarep is now written differently"
        rm $datarep.dat
    done
}

expect_output() {
    "$@" >printed || fail "$* fails"
    [ -s printed ] || fail "$* prints nothing"
}

# The client is compiled with the header of 1.1, and so also represents one that had that of 1.0.
sed '/define BRIO_VERSION/s/1[.]0[.]0/1.1.0/' "$releases/1.0/brio.h" | cmp - "$releases/1.1/brio.h"

echo 'cb_buffer_size 12288' >hints-file
for release in "$releases/1.0" "$releases/1.1"; do
    rm -f report.json
    BRIO_REPORT=report.json "${LAUNCH:?}" 2 "$LINKED_CLIENT" "$release" >>printed-hints
    expect_same_files
    python3 "$releases/report_keys.py" "$release/report.json" report.json
    if ldd "$BRIO" | grep -q libjansson; then
        expect_output "$BRIO" report --html page.html --job 1 "$release/report.json"
        grep -q 'wrote 192 B in 2 calls' printed || fail "brio report misreads $release/report.json"
    fi
done
grep -q cb_buffer_size printed-hints || fail "ROMIO_PRINT_HINTS prints no hints"

"$LAUNCH" 2 "$BRIO" run --report --hint brio_timing=true --hint=brio_timing=true -- \
    "$unlinked_client" "$release" >printed 2>summary || fail "$(cat summary)"
expect_same_files
grep -Eq 'setting|native[.]dat' summary || fail "--report names no file"

for arguments in -h --help -V --version hints info 'info .' 'run --help'; do
    # shellcheck disable=SC2086 # a list of words
    expect_output "$BRIO" $arguments
done

# The options are parsed in order, and --list and --version need no MPI.
expect_output "$CONFORM" --only . --skip '^$' --driver nfs --hint a=b --threads --timeout 9 --json j \
    --junit u --list
for option in -h --help --version; do
    expect_output "$CONFORM" --builtin $option
done
