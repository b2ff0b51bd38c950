#!/bin/sh
# mpi4py and h5py on Brio, and the Python example.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
require_python numpy h5py
command -v h5dump >/dev/null || skip "needs h5dump"

run_client() {
    # With -m mpi4py an exception on one rank ends the job. Debian's h5py has two builds.
    run_preloaded 2 H5PY_ALWAYS_USE_MPI=1 "$python" -m mpi4py \
        "$top_srcdir/test/clients/python_clients.py"
    expect_recorded_io h5py.h5 write collective
    expect_recorded_io h5py.h5 write independent
    expect_recorded_io h5py.h5 read independent
    for dataset in independent collective compressed; do
        h5dump -d "$dataset" -y -o numbers h5py.h5 >/dev/null
        expect_sequence 6000 <numbers
    done
    rm ./*.dat h5py.h5
}
run_with_and_without_builtin_io run_client

run_preloaded 2 "$python" -m mpi4py "$top_srcdir/test/clients/mpi4py_calls.py" .

echo earlier | tee expected >shared.log
printf 'step %d: rank %d\n' 0 0 0 1 1 0 1 1 2 0 2 1 >>expected
run_preloaded 2 "$python" "$top_srcdir/examples/shared_log.py" | grep 'served by Brio'
diff expected shared.log
