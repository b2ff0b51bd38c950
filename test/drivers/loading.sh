#!/bin/sh
# The example driver, built outside the tree from brio_driver.h alone, and faulty copies of it.
# shellcheck source=test/mpi/common.sh
. "${top_srcdir:?}/test/mpi/common.sh"

mkdir "$scratch/drivers"
cd "$scratch/drivers"
cp "$top_srcdir/include/brio_driver.h" "$top_srcdir/examples/driver/example.c" .
cc -std=c11 -Wall -Wextra -Wconversion -Wpedantic -Werror -I. -fPIC -shared -Wl,--no-undefined \
    -o example.so example.c

# variant NAME SED-COMMAND
variant() {
    sed -e "s/\"example\"/\"$1\"/" -e "$2" example.c | cc -w -I. -fPIC -shared -o "$1.so" -x c -
}
variant newer 's/= BRIO_DRIVER_VERSION/= 99/'
variant no_close '/\.close =/d'
variant no_test '/\.test =/d'
variant no_flush 's/ADIO_CAP_COHERENT/0/'
variant no_table 's/adio_driver brio_driver/adio_driver other/'
variant probe 's/pwrite(fd, buffer, size,/pwrite(fd, (char[8]){(char)(extent - request->pieces)}, 8,/'
variant keeper '/^const struct adio_driver/i static int keep(struct adio_name name) { return EROFS; }
/\.close =/a .remove = keep,'
variant wrapper 's/int64_t pause_offset =.*/return handle->posix->start(handle, request); int64_t pause_offset, before;/
s/\.test = example_advance/.test = test_posix/
/^const struct adio_driver/i static int test_posix(struct adio_handle *h, struct adio_request *r) { return h->posix->test(h, r); }'
cp example.so renamed.so
echo 'not a library' >text.so

export BRIO_DRIVER_PATH="$scratch/missing::$scratch/drivers"
job 2 drivers/loading
"${top_builddir:?}/tools/brio" info "example:$scratch" | grep -E '^driver: +example'
job 2 ../tools/conform/brio-conform --driver example
job 2 ../tools/conform/brio-conform --driver wrapper
