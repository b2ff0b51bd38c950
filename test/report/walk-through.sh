#!/bin/sh
# The example of docs/walk-through.md gets h5py's fix, and the fix removes the finding.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
require_python numpy h5py
brio=${top_builddir:?}/tools/brio
! "$brio" report /dev/null 2>&1 | grep -q 'without Jansson' || skip "needs Jansson"

# Both forms in one launch, each with a report of its own.
run_preloaded 2 "$python" -m mpi4py -c "
import os, runpy, sys
for form in 'independent', 'collective':
    os.environ['BRIO_REPORT'] = form
    sys.argv[1:] = [form]
    runpy.run_path(os.environ['top_srcdir'] + '/examples/particles.py')"
"$brio" report --all independent | grep "Fix in h5py: .*dset.collective"
"$brio" report --all collective >summary
grep 'It wrote 9.2 MiB' summary
! grep -e '-writes\]' summary || fail "the fix did not work"
