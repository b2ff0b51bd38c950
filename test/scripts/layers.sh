#!/bin/sh
# scripts/check-layers passes what the table allows, and names each kind of violation.
set -eu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
mkdir -p adio/base adio/comm adio/storage adio/new include mpi-io/mpi_library scripts
cp "${top_srcdir:?}/scripts/layers.txt" scripts
touch include/brio.h
printf '#include "%s"\n' adio/base/error.h adio/drivers/posix.h brio.h >adio/storage/good.c
"$top_srcdir/scripts/check-layers"

# expect_violation FILE LINE MESSAGE: with that line added to the file, the check fails with the message.
expect_violation() {
    echo "$2" >>"$1"
    if "$top_srcdir/scripts/check-layers" >output || ! grep "^$1:[0-9]*: $3" output; then
        echo "FAIL: expected '$3' for $2 in $1, got: $(cat output)"
        exit 1
    fi
    rm "$1"
    cp "$top_srcdir/scripts/layers.txt" scripts
}
expect_violation adio/storage/a.c '#include "adio/file/file.h"' 'storage may not use file'
expect_violation adio/comm/a.h ' #  include <adio/storage/storage.h>' 'comm may not use storage'
expect_violation adio/base/a.c '#include "../comm/wait.h"' '../comm/wait.h is in no layer'
expect_violation adio/storage/a.c '#include "storage.h"' 'storage.h is in no layer'
expect_violation mpi-io/a.c '#include "adio/drivers/posix.h"' 'mpi-io may not use drivers'
expect_violation mpi-io/datatype.c '#include "mpi-io/view.h"' 'datatype may not use mpi-io'
expect_violation adio/new/a.c 'int a;' 'this file is in no layer'
expect_violation scripts/layers.txt 'base adio/base/ file' 'the layer base has two rows'
expect_violation scripts/layers.txt "$(printf 'a adio/a/ b\nb adio/b/ a')" 'a uses b, .* cycle'
