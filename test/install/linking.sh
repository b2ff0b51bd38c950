#!/bin/sh
# Programs that are linked with the installed Brio get it, whatever their linker drops.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
consumer=$sources/consumer
as_needed="-Wl,--as-needed,--gc-sections,-rpath,$libdir,-rpath,$scratch"

"${MPICC:?}" -c "$consumer/app.c"
"$MPICC" -shared -fPIC -o libprobe.so "$consumer/probe.c"

echo "== -lbrio, in a program that names none of its MPI-IO"
"$MPICC" -o indirect "$as_needed" -L"$libdir" -lbrio app.o -L. -lprobe
expect_brio_io ./indirect
for linker in gold lld; do
    command -v ld.$linker >/dev/null || continue
    "$MPICC" -fuse-ld=$linker -o $linker "$as_needed" -L"$libdir" -lbrio app.o -L. -lprobe
    readelf -d $linker >dynamic
    expect_match dynamic 'NEEDED.*libbrio\.so\.1'
done
if [ -n "$MPIFC" ]; then
    "$MPIFC" -o fortran "$as_needed" "$consumer/app.f90" -L"$libdir" -lbrio
    expect_brio_io ./fortran
fi

echo "== brio.pc, moved to where DESTDIR put the files"
mkdir pkgconfig
sed -E "s#^(prefix|exec_prefix|libdir|includedir)=/#\1=$root/#" "$libdir/pkgconfig/brio.pc" \
    >pkgconfig/brio.pc
export PKG_CONFIG_PATH="$scratch/pkgconfig"
expect_status 0 pkg-config --modversion brio
expect_lines out "$version"
cat >version.c <<'END'
#include <brio.h>
#include <stdio.h>
int main(void) { return puts(brio_version()) < 0; }
END
# shellcheck disable=SC2046 # a list of words
"$MPICC" -std=c99 -pedantic -o version "$as_needed" version.c $(pkg-config --cflags --libs brio)
expect_status 0 ./version
expect_lines out "$version"

if [ "$static" = yes ]; then
    echo "== libbrio.a"
    # shellcheck disable=SC2046 # a list of words
    "$MPICC" -o archive "$as_needed" app.o "$libdir/libbrio.a" -L. -lprobe \
        $(pkg-config --static --libs brio | xargs -n 1 | grep -v lbrio)
    readelf -d archive >dynamic
    expect_no_match dynamic libbrio
    expect_brio_io ./archive
fi

for tool in cmake meson; do
    command -v $tool >/dev/null || skip "all else passed, but $tool is not installed"
done

echo "== CMake"
expect_status 0 cmake -S "$consumer" -B cmake -DMPI_C_COMPILER="$MPICC" -DCMAKE_PREFIX_PATH="$libdir/cmake"
expect_status 0 cmake --build cmake
for program in app app-mpi-first by-package by-package-last; do
    expect_brio_io cmake/$program
done

echo "== Meson"
expect_status 0 env CC="$MPICC" meson setup meson "$consumer"
expect_status 0 meson compile -C meson
expect_brio_io meson/app
