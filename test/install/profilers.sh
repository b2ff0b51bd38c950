#!/bin/sh
# Under brio run, a profiler sees the application's calls and Brio handles them,
# whether the profiler is preloaded or linked. So too if it is linked after Brio.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
"$MPICC" -c "$sources/consumer/app.c" "$sources/consumer/probe.c"
"$MPICC" -o app app.o probe.o
printf '#!/bin/sh\n./linked "$@"\n' >wrapper
chmod +x wrapper

# expect_profiled COMMAND...
expect_profiled() {
    expect_brio_io "$@" cb_buffer_size
    expect_lines out 'profiler: MPI_Init' 'profiler: MPI_File_open' "brio_version=$version" \
        cb_buffer_size=65536
    expect_lines err
}

for forwarding in BY_PMPI BY_DLSYM; do
    echo "== $forwarding"
    "$MPICC" -shared -fPIC -D_GNU_SOURCE -D$forwarding -o libprofiler.so "$sources/profiler.c"
    "$MPICC" -o linked app.o probe.o -L. -lprofiler -Wl,-rpath,"$scratch"
    expect_profiled env LD_PRELOAD="$scratch/libprofiler.so" "$brio" run ./app
    expect_profiled "$brio" run ./wrapper
    "$MPICC" -o behind app.o probe.o -L"$libdir" -L. -Wl,--no-as-needed -lbrio -lprofiler \
        -Wl,-rpath,"$scratch:$libdir"
    expect_profiled ./behind
done

echo "== A process that loads Brio with dlopen is not restarted"
cc -o late "$sources/late.c" -ldl
"$MPICC" -shared -fPIC -o behind.so "$sources/consumer/app.c" "$sources/consumer/probe.c" \
    -L"$libdir" -L. -Wl,--no-as-needed -lbrio -lprofiler -Wl,-rpath,"$scratch:$libdir"
expect_brio_io env LD_DEBUG=files ./late ./behind.so >/dev/null
[ "$(grep -c 'transferring control: .*late' err)" -eq 1 ] || fail "the process started twice"

echo "== The application keeps its arguments, and its children do not inherit the profiler"
cat >show.c <<'END'
#include <stdio.h>
#include <stdlib.h>
int main(int count, char **words)
{
    printf("%d [%s] [%s]\n", count, words[0], words[1]);
    return fflush(stdout) || system("env | grep -E '^(LD_PRELOAD|BRIO_SAVED)'");
}
END
"$MPICC" -o show show.c -L. -Wl,--no-as-needed,-rpath,"$scratch" -lprofiler
expect_status 0 env LD_PRELOAD=libm.so.6 "$brio" run ./show 'a b'
expect_lines out '2 [./show] [a b]' "LD_PRELOAD=libm.so.6:$(realpath "$libdir")/libbrio.so.1"
