#!/bin/sh
# The installed brio command.
# shellcheck disable=SC2016 source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
real_library=$(realpath "$libdir")/libbrio.so.1

echo "== Usage"
for arguments in --help -h "run --help" "info --help" "hints --help"; do
    # shellcheck disable=SC2086 # a list of words
    expect_status 0 "$brio" $arguments
    expect_match out '^Usage: brio run'
    expect_lines err
done
expect_status 0 "$brio" --version
expect_lines out "brio $version (for $MPI_NAME)"
for arguments in "" bogus --bogus run "run --" "run --report" "run --bogus true" "run --hint" \
    "run --hint novalue true" "run --hint =1 true" "run --hint key= true" "info a b" \
    "info --bogus" "hints extra" "--version extra"; do
    # shellcheck disable=SC2086 # a list of words
    expect_status 2 "$brio" $arguments
    expect_lines out
    expect_match err 'brio --help'
done
expect_status 1 sh -c '"$0" hints >/dev/full' "$brio"

echo "== run: the application replaces the command, with its arguments untouched"
expect_status 0 "$brio" run printf '[%s]\n' --report '' 'a  b' '*' --help --
expect_lines out '[--report]' '[]' '[a  b]' '[*]' '[--help]' '[--]'
expect_lines err
expect_status 42 "$brio" run -- sh -c 'exit 42'
expect_status 0 sh -c 'echo $$; exec "$0" run sh -c "echo \$\$"' "$brio"
[ "$(sort -u out | wc -l)" -eq 1 ] || fail "the program is another process"
expect_status 127 "$brio" run no-such-program
expect_match err 'no-such-program: No such file'
expect_status 126 "$brio" run "$scratch"

echo "== run: the environment"
expect_status 0 "$brio" run printenv LD_PRELOAD
expect_lines out "$real_library"
expect_status 0 env LD_PRELOAD=libm.so.6 "$brio" run printenv LD_PRELOAD
expect_lines out "libm.so.6:$real_library"
expect_status 0 env LD_PRELOAD="$BRIO_LIBRARY libm.so.6" "$brio" run "$brio" run printenv LD_PRELOAD
expect_lines out "libm.so.6:$real_library"
for before_after in :nc_driver=mpiio 'a=1:a=1;nc_driver=mpiio' 'a=1;nc_driver=gio:a=1;nc_driver=gio'; do
    expect_status 0 env PNETCDF_HINTS="${before_after%:*}" "$brio" run printenv PNETCDF_HINTS
    expect_lines out "${before_after#*:}"
done
expect_status 1 "$brio" run printenv BRIO_REPORT BRIO_HINTS
expect_lines out
for before_after in :1 0:1 off:1 io.jsonl:io.jsonl; do
    expect_status 0 env BRIO_REPORT="${before_after%:*}" "$brio" run --report printenv BRIO_REPORT
    expect_lines out "${before_after#*:}"
done
expect_status 0 env BRIO_HINTS='cb_nodes=1 # one' "$brio" run --hint cb_nodes=2 --hint=romio_cb_read=enable \
    printenv BRIO_HINTS
expect_lines out 'cb_nodes=1 # one' cb_nodes=2 romio_cb_read=enable
expect_lines err
expect_status 0 "$brio" run --hint cb_nodez=2 true
expect_match err 'cb_nodez.*ignored'

echo "== run: a static program"
echo 'int main(void) { return 7; }' >static.c
for kind in static static-pie; do
    cc -fPIE -$kind -o $kind static.c 2>/dev/null || continue
    expect_status 7 "$brio" run ./$kind
    expect_match err 'statically linked.*cannot be preloaded'
    expect_status 7 env PATH="/nowhere:$scratch" "$brio" run $kind
    expect_match err 'statically linked'
done
printf '#!/bin/sh\nexit 7\n' >script
chmod +x script
expect_status 7 "$brio" run ./script
expect_lines err

echo "== run: an MPI program"
"$MPICC" -o app "$sources/consumer/app.c" "$sources/consumer/probe.c"
expect_status 0 "$LAUNCH" 1 ./app
expect_match out '^brio_version=none$'
expect_status 0 "$LAUNCH" 2 "$brio" run --report --hint cb_buffer_size=8k ./app cb_buffer_size
expect_lines out "brio_version=$version" cb_buffer_size=8192
expect_match err 'probe\.dat'
expect_brio_io "$brio" run ./app cb_buffer_size
expect_match out '^cb_buffer_size=65536$'
expect_no_match err 'probe\.dat'

echo "== run: the command finds its own library"
expect_status 0 "$top_builddir/tools/brio" run printenv LD_PRELOAD
expect_lines out "$(realpath "$top_builddir")/.libs/libbrio.so.1"
cp -a "$root" moved
ln -s "$scratch/moved${brio#"$root"}" link
expect_status 0 ./link run printenv LD_PRELOAD
expect_lines out "$(realpath "moved${libdir#"$root"}")/libbrio.so.1"
mv moved 'with space'
expect_brio_io "$scratch/with space${brio#"$root"}" run ./app
mv 'with space' with:colon
expect_status 125 "$scratch/with:colon${brio#"$root"}" run true
expect_match err 'cannot preload'
cp "$brio" standalone
expect_status 125 ./standalone run true
expect_match err 'cannot find .*libbrio\.so\.1'

echo "== info and hints"
expect_status 0 "$brio" info
expect_match out "version: +$version\$"
expect_match out "MPI: +$MPI_NAME\$"
expect_match out 'queue back ends: .*plain$'
expect_status 0 "$brio" info /dev/shm/not-there-yet
expect_match out 'filesystem: +tmpfs'
expect_match out "driver: +generic, chosen by the filesystem's type"
expect_match out ' romio_cb_write +automatic +\(default\)'
expect_status 0 "$brio" info nfs:/dev/shm
expect_match out "driver: +nfs, chosen by the name's prefix"
expect_status 0 env ROMIO_FSTYPE_FORCE=nfs: "$brio" info .
expect_match out 'driver: +nfs, chosen by ROMIO_FSTYPE_FORCE'
printf 'cb_buffer_size 2M\ncb_nodes many\n' >hints
expect_status 0 env ROMIO_HINTS=hints BRIO_HINTS=brio_driver=failsafe "$brio" info -- -x
expect_match out 'driver: +failsafe, chosen by the hint'
expect_match out ' cb_buffer_size +2097152 +\(hints file\)'
expect_match out ' brio_driver +failsafe +\(environment\)'
expect_match out 'ignored hints: +cb_nodes'
expect_status 1 "$brio" info no/such/directory
expect_match err 'no/such/directory.*No such file'
expect_status 1 "$brio" info ''
head -c 2000000 /dev/zero >hints
expect_status 1 env ROMIO_HINTS=hints "$brio" info .
expect_match err '1 MiB'
expect_status 0 "$brio" hints
expect_match out cb_buffer_size
expect_match out brio_queue
