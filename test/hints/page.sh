#!/bin/sh
# The committed page of hints is the one that the table gives, and the man page is valid roff.
set -eu
"${top_builddir:?}/tools/hints-page" markdown | diff -u "${top_srcdir:?}/docs/hints.md" - || {
    echo "docs/hints.md is out of date: run make update-hints-page" >&2
    exit 1
}
if command -v groff >/dev/null; then
    warnings=$(groff -man -ww -z "$top_builddir/brio-hints.7" 2>&1)
    [ -z "$warnings" ] || { echo "$warnings" >&2; exit 1; }
fi
