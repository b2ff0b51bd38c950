#!/bin/sh
# PnetCDF on Brio. netCDF's own ncdump, which uses no MPI, checks the file.
set -eu
# shellcheck source=test/clients/common.sh
. "${top_srcdir:?}/test/clients/common.sh"
require_package pnetcdf libpnetcdf.so
command -v ncdump >/dev/null || skip "needs ncdump"
build_client pnetcdf pnetcdf

run_client() {
    run_preloaded 2 ./pnetcdf
    expect_recorded_io data.nc write collective
    expect_recorded_io data.nc write independent
    expect_recorded_io data.nc read collective
    for variable in fixed nonblocking independent; do
        ncdump -v "$variable" data.nc | sed "1,/^ $variable =/d" | tr -d ';}' | expect_sequence 2400
    done
}
run_with_and_without_builtin_io run_client
