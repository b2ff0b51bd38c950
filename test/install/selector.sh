#!/bin/sh
# libbrio.so.1 loads the build that matches the application's MPI, or falls back to its MPI-IO.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
with_mpi=$top_srcdir/scripts/with-mpi
preload=LD_PRELOAD=$library
build=$(basename "$(dirname "$core")")
abi=${build%%-*}
set -- "$sources/consumer/app.c" "$sources/consumer/probe.c"
cc -o late "$sources/late.c" -ldl
"$MPICC" -o own "$@"

# expect_fallback COMMAND...: the MPI's own MPI-IO handled the I/O, after one warning.
expect_fallback() {
    expect_status 0 timeout 60 "$@"
    expect_match out '^brio_version=none$'
    expect_match err '^brio: warning: .* has no build for .*libmpi.* its own MPI-IO'
    [ "$(grep -c brio: err)" -eq 1 ] || fail "not one warning"
}

echo "== Programs without MPI"
expect_status 0 env "$preload" "$LAUNCH" 1 sh -c 'echo unharmed | cat'
expect_lines out unharmed
expect_lines err

echo "== MPI loaded late, by a wrapper script that leaves the directory of a relative preload"
"$MPICC" -shared -fPIC -o own.so "$@"
printf '#!/bin/sh\n./late ./own.so\n' >wrapper
chmod +x wrapper
expect_brio_io "$brio" run ./wrapper
ln -s "$library" link.so
expect_brio_io env LD_PRELOAD=./link.so ./late ./own.so elsewhere
"$MPICC" -shared -fPIC -o linked.so "$@" -L"$libdir" -Wl,-rpath,"$libdir" -lbrio
expect_brio_io ./late ./linked.so

echo "== The application's MPI library is used, under any file name"
mpi_library=$(find_mpi_library own)
name=$(basename "$mpi_library")
mkdir site
sed "s/$name/${name%?}x/" "$mpi_library" >"site/${name%?}x"
sed "s/$name/${name%?}x/" own.so >renamed.so
# Open MPI's plug-ins load it by its standard name.
[ "$MPI_FAMILY" = mpich ] || ln -s "${name%?}x" "site/$name"
expect_brio_io env LD_LIBRARY_PATH="$scratch/site:$(dirname "$mpi_library")" LD_DEBUG=files "$preload" \
    ./late ./renamed.so >/dev/null
expect_match err "calling init: $scratch/site/libmpi"
expect_no_match err "calling init: $mpi_library"

echo "== Of several builds the nearest older one is selected, and one that cannot load is skipped"
mkdir -p several/brio
cp "$library" several
for build_version in 0.1 0.9 0.10 0.11 9998 9999; do
    cp -R "$(dirname "$core")" "several/brio/$abi-$build_version"
done
echo 'extern int MPI_Of_the_future; int *use = &MPI_Of_the_future;' |
    cc -shared -fPIC -x c -o "several/brio/$abi-0.11/libbrio-core.so" -
expect_build() {
    expect_brio_io env LD_DEBUG=files LD_PRELOAD=several/libbrio.so.1 ./own >/dev/null
    expect_match err "calling init: .*/$abi-$1/libbrio-core.so"
}
expect_build 0.10
rm -r several/brio/*-0.*
expect_build 9998

echo "== A build that lacks one of this MPI's file calls is not used"
rm -r several/brio/*-9999
echo 'int MPI_File_open(void) { return 1; }' |
    cc -shared -fPIC -x c -o "several/brio/$abi-9998/libbrio-core.so" -
expect_fallback "$LAUNCH" 1 env LD_PRELOAD=several/libbrio.so.1 ./own
expect_match err "the build $abi-9998 lacks .*_File_"

echo "== A standalone copy of libbrio.so.1"
cp "$library" standalone.so
expect_brio_io env LD_PRELOAD=./standalone.so ./own

echo "== A stub of MPI gets no warning; an MPI of an unknown ABI gets one when it opens a file"
echo 'int MPI_Init(int *count) { return *count + 40; } int MPI_File_open(void) { return 1; }' >stub.c
cc -shared -fPIC -o libmpi_other.so stub.c
echo 'int MPI_Init(int *), MPI_File_open(void);
int main(int n, char **v) { int status = MPI_Init(&n); return status + (v[1] ? MPI_File_open() : 0); }' |
    cc -x c -o other - -L. -lmpi_other -Wl,-rpath,"$scratch"
expect_status 43 "$brio" run ./other open
expect_lines err
echo 'int PMPI_Get_library_version(void) { return 1; }' >>stub.c
cc -shared -fPIC -o libmpi_other.so stub.c
expect_status 41 "$brio" run ./other
expect_lines err
expect_status 43 "$brio" run ./other open
expect_match err '^brio: warning: .* has no build for this MPI .*libmpi_other'

# Each program gets its own MPI's libraries, and none of the build's.
unset LD_LIBRARY_PATH
case $abi in openmpi) other_mpi=mpich4 ;; *) other_mpi=ompi4 ;; esac
[ -x "$("$with_mpi" $other_mpi which cc)" ] || skip "all else passed, but $other_mpi is not installed"
echo "== Programs of $other_mpi"
"$with_mpi" $other_mpi cc -o app "$@"
"$with_mpi" $other_mpi cc -shared -fPIC -o app.so "$@"
expect_fallback env "$preload" "$with_mpi" $other_mpi run 2 ./app
expect_match err 'MPICC and the same prefix'
expect_fallback "$with_mpi" $other_mpi run 1 "$brio" run ./late ./app.so
if "$with_mpi" $other_mpi fc -o fortran "$sources/consumer/app.f90"; then
    expect_fallback "$with_mpi" $other_mpi run 1 "$brio" run ./fortran
fi
