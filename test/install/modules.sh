#!/bin/bash
# The modules, under Environment Modules and under Lmod.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"
set -- "$sources/consumer/app.c" "$sources/consumer/probe.c"
"$MPICC" -c "$@"
"$MPICC" -o app app.o probe.o
echo 'int main(void) { return 0; }' >empty.c
cc -static -o static empty.c
echo '#include <stdlib.h>
int main(void) { return ((volatile char *)malloc(1))[1]; }' >overflow.c
echo 'const char *__asan_default_options(void) { return "exitcode=9"; }' >options.c
gcc -fsanitize=address -o overflow overflow.c
gcc -fsanitize=address -o overflow-with-options overflow.c options.c
export HOME=$scratch MODULEPATH=$moduledir PNETCDF_HINTS=nc_driver=gio

module() {
    commands=$("$module_command" bash "$@") || fail "module $*"
    eval "$commands"
}

try_modules() {
    module load brio
    expect_brio_io brio run ./app
    expect_status 0 pkg-config --modversion brio
    "$MPICC" -o linked app.o probe.o -lbrio
    expect_brio_io ./linked
    expect_status 0 "$LAUNCH" 1 ./app
    expect_match out '^brio_version=none$'
    module unload brio

    module load brio-preload
    expect_brio_io ./app
    expect_status 0 env BRIO_DISABLE=1 "$LAUNCH" 1 ./app
    expect_lines out brio_version=none
    expect_status 0 printenv PNETCDF_HINTS
    expect_lines out 'nc_driver=mpiio;nc_driver=gio'
    # Open MPI's daemons on other nodes start without it. It looks in this directory too.
    [ "$MPI_FAMILY" != openmpi ] || (unset LD_PRELOAD && expect_brio_io app)
    # AddressSanitizer starts, and still finds the error.
    expect_status 1 env ASAN_OPTIONS=symbolize=0 ./overflow >/dev/null
    expect_match err heap-buffer-overflow
    expect_status 9 ./overflow-with-options >/dev/null
    # shellcheck disable=SC2086,SC2154 # the module sets this list of words
    expect_status 0 $OMPI_MCA_orte_fork_agent ./static
    expect_lines err
    module unload brio-preload
    env >left
    expect_no_match left "^(PATH|LD_|OMPI_|PRTE_|PNETCDF_|ASAN_).*($root|link_order|nc_driver=mpiio)"
}

# Debian cannot install both, so another one may be named in LMOD_CMD.
tried=0
for module_command in /usr/bin/modulecmd "${LMOD_CMD:-/usr/share/lmod/lmod/libexec/lmod}"; do
    [ -x "$module_command" ] || continue
    echo "== $module_command"
    (try_modules)
    tried=$((tried + 1))
done
[ $tried -gt 0 ] || skip "needs environment-modules or lmod"
