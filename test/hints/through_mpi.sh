#!/bin/sh
# Hints and the report from inside an MPI application, then the JSON that it wrote.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"

"${LAUNCH:?}" 3 "${top_builddir:?}/test/hints/through_mpi"

"$python" - <<'END'
import json

with open("report.json", encoding="utf-8") as lines:
    interleaved, blocks = map(json.loads, lines)
assert interleaved["file"] == 'odd "\\\n\u00e9\ufffd', interleaved
for report in interleaved, blocks:
    writes = report["write"]["independent"]
    assert (report["ranks"], report["nodes"]) == (3, 1), report
    assert (writes["calls"], writes["bytes"], writes["sizes"][0]) == (300, 2400, 300), report
    assert writes["nanoseconds"] > 0 and report["filesystem_nanoseconds"] > 0, report
    assert report["read"]["independent"]["calls"] == 0, report
    assert report["write"]["interleaved"] == (report is interleaved), report
END
