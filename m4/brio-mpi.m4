# brio-mpi.m4 - find the host MPI's programs, and learn what it offers.

# BRIO_PROG_MPICC
# Makes the MPI's C wrapper the compiler, and MPICC its absolute path. Call it before AC_PROG_CC.
AC_DEFUN([BRIO_PROG_MPICC], [
AC_ARG_VAR([MPICC], [C compiler wrapper of the MPI to build for (default: mpicc)])
AS_CASE([$MPICC:$(basename "$CC")], [:mpi*], [MPICC=$CC], [:*], [MPICC=mpicc])
AS_IF([brio_path=$(command -v "$MPICC") && test -x "$brio_path"], [],
    [AC_MSG_ERROR([cannot find $MPICC: install an MPI and name its wrapper with MPICC=.
Debian's packages are mpich and libmpich-dev, or openmpi-bin and libopenmpi-dev.])])
MPICC=$(cd "$(dirname "$brio_path")" && pwd)/$(basename "$brio_path")

# The other programs of this MPI sit beside the wrapper's own name, which may be behind links:
# on Debian, mpicc and mpiexec can lead to different MPIs.
brio_wrapper=$MPICC
brio_path=$MPICC
while brio_link=$(readlink "$brio_path"); do
    AS_CASE([$brio_link], [/*], [brio_path=$brio_link],
        [brio_path=$(dirname "$brio_path")/$brio_link])
    AS_CASE([$(basename "$brio_path")], [mpicc*], [brio_wrapper=$brio_path])
done

# CC chooses the compiler under the wrapper. It is also needed where the wrapper names a compiler
# that is not installed, as conda's do.
MPI_ENVIRONMENT=
AS_CASE([$(basename "$CC")], [mpi*], [CC=])
AS_IF([test -z "$CC"], [CC=${MPICH_CC:-$OMPI_CC}])
AS_IF([test -z "$CC" && ! "$MPICC" --version >/dev/null 2>&1], [CC=cc])
AS_IF([test -n "$CC"], [MPI_ENVIRONMENT="MPICH_CC='$CC' OMPI_CC='$CC'"])
AS_CASE([$CC],
    [''], [CC=$MPICC],
    [*' '*], [AC_MSG_ERROR([CC must be one word: put its options in CFLAGS])],
    [CC="env MPICH_CC=$CC OMPI_CC=$CC $MPICC"])
AC_SUBST([MPI_ENVIRONMENT])
])

# BRIO_MPI_RPATH
# Some wrappers, such as conda's MPICH, link a library that the loader will not find. Sets
# MPI_LIBRARY_PATH to its directory then, and adds that to the run path of all that is built.
AC_DEFUN([BRIO_MPI_RPATH], [
MPI_LIBRARY_PATH=
brio_command=$($CC -show 2>/dev/null)
AS_CASE([$brio_command], [*-rpath*], [brio_command=])
for brio_word in $brio_command; do
    AS_CASE([$brio_word], [-L/usr/lib* | -L/lib*], [], [-L/*], [
        brio_path=${brio_word@%:@-L}
        MPI_LIBRARY_PATH=${MPI_LIBRARY_PATH:+$MPI_LIBRARY_PATH:}$brio_path])
done
MPI_RPATH=${MPI_LIBRARY_PATH:+-Wl,-rpath,$MPI_LIBRARY_PATH}
LDFLAGS="$LDFLAGS${MPI_RPATH:+ $MPI_RPATH}"
AC_SUBST([MPI_LIBRARY_PATH])
])

# BRIO_LINK_WITHOUT_MPI
# Sets LINK_WITHOUT_MPI to the wrapper's command less its libraries. What that links takes MPI from
# the program, under any file name. A wrapper that does not show its command is used as it is.
AC_DEFUN([BRIO_LINK_WITHOUT_MPI], [
LINK_WITHOUT_MPI=
brio_command=$($CC -show 2>/dev/null) || brio_command=$CC
for brio_word in $brio_command; do
    AS_CASE([$brio_word], [-l*], [], [LINK_WITHOUT_MPI="$LINK_WITHOUT_MPI $brio_word"])
done
AC_SUBST([LINK_WITHOUT_MPI])
])

# _BRIO_SIBLING(VARIABLE, NAMES)
# Unless VARIABLE is set, looks for one of NAMES beside the C wrapper and with its suffix.
AC_DEFUN([_BRIO_SIBLING], [
brio_suffix=$(basename "$brio_wrapper" | sed -n 's/^mpicc//p' | sed 's/^_abi//')
for brio_name in $2; do
    brio_path=$(dirname "$brio_wrapper")/$brio_name$brio_suffix
    AS_IF([test -z "$$1" && test -x "$brio_path"], [$1=$brio_path])
done
])

# _BRIO_MPI_IS(CONDITION)
# Succeeds if the preprocessor finds CONDITION true after <mpi.h>.
AC_DEFUN([_BRIO_MPI_IS], [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[#include <mpi.h>
#if !($1)
#error
#endif]])], [$2], [$3])])

# _BRIO_MPI_MACRO(TEXT)
# Prints what TEXT expands to after <mpi.h>, without spaces and quotes.
AC_DEFUN([_BRIO_MPI_MACRO], [printf '%s\n' '@%:@include <mpi.h>' 'brio_value $1' |
    $CC $CPPFLAGS -E -P -x c - | sed -n 's/^brio_value//p' | tr -d ' "'])

# BRIO_MPI_HOST
# Finds the ABI. Sets MPI_NAME, MPI_BUILD (the directory that this build is installed in),
# MPI_FAMILY (whose launcher it is) and MPI_HOST (scripts/with-mpi's name for it, if any).
AC_DEFUN([BRIO_MPI_HOST], [
AC_CHECK_HEADER([mpi.h], [],
    [AC_MSG_ERROR([$MPICC finds no mpi.h: install libmpich-dev or libopenmpi-dev])], [ ])
AC_MSG_CHECKING([which MPI this is])
MPI_FAMILY=mpich
_BRIO_MPI_IS([defined OPEN_MPI], [brio_abi=openmpi],
    [_BRIO_MPI_IS([defined MPICH_VERSION], [brio_abi=mpich],
        [_BRIO_MPI_IS([defined MPI_ABI_VERSION], [brio_abi=abi], [brio_abi=unknown])])])
AS_CASE([$brio_abi],
    [openmpi], [
        AC_DEFINE([BRIO_HOST_OPENMPI], [1], [The host has Open MPI's ABI.])
        MPI_FAMILY=openmpi
        brio_title='Open MPI'
        brio_version=$(_BRIO_MPI_MACRO(
            [OMPI_MAJOR_VERSION . OMPI_MINOR_VERSION . OMPI_RELEASE_VERSION]))],
    [mpich], [
        AC_DEFINE([BRIO_HOST_MPICH], [1], [The host has MPICH's ABI.])
        _BRIO_MPI_IS([defined I_MPI_VERSION],
            [brio_title='Intel MPI' brio_version=$(_BRIO_MPI_MACRO([I_MPI_VERSION]))],
            [brio_title=MPICH brio_version=$(_BRIO_MPI_MACRO([MPICH_VERSION]))])],
    [abi], [
        AC_DEFINE([BRIO_HOST_ABI], [1], [The host has the standard ABI.])
        brio_title='MPI standard ABI'
        brio_version=$(_BRIO_MPI_MACRO([MPI_ABI_VERSION . MPI_ABI_SUBVERSION]))],
    [AC_MSG_ERROR([$MPICC has neither MPICH's ABI, nor Open MPI's, nor the standard one])])
MPI_NAME="$brio_title $brio_version"
MPI_BUILD=$brio_abi-$(echo "$brio_version" | sed 's/[[^0-9.]].*//')
AC_MSG_RESULT([$MPI_NAME])
AC_DEFINE_UNQUOTED([BRIO_HOST_NAME], ["$MPI_NAME"], [The MPI that this build is for.])

MPI_HOST=
for brio_name in mpich4 ompi4 mpich42 mpich5 ompi5 mvapich abi; do
    AS_CASE([$("$srcdir/scripts/with-mpi" $brio_name which cc)],
        ["$MPICC" | "$brio_wrapper"], [MPI_HOST=$brio_name])
done
AC_SUBST([MPI_NAME])
AC_SUBST([MPI_BUILD])
AC_SUBST([MPI_FAMILY])
AC_SUBST([MPI_HOST])
])

# _BRIO_MPI_DECLARES(MACRO, NAME)
AC_DEFUN([_BRIO_MPI_DECLARES], [AC_CHECK_DECL([$2],
    [AC_DEFINE([$1], [1], [<mpi.h> declares $2.])], [], [[#include <mpi.h>
#ifdef HAVE_MPI_EXT_H
#include <mpi-ext.h>
#endif]])])

# _BRIO_MPI_REQUESTS_QUALIFIER
# MPICH 4.2.0 to 4.3.1, and what is derived from them, omit a const that the standard has.
AC_DEFUN([_BRIO_MPI_REQUESTS_QUALIFIER], [
AC_MSG_CHECKING([whether MPI_Request_get_status_all takes const requests])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <mpi.h>
int MPI_Request_get_status_all(int, const MPI_Request *, int *, MPI_Status *);]])],
    [brio_answer=yes brio_qualifier=const], [brio_answer=no brio_qualifier=])
AC_MSG_RESULT([$brio_answer])
AC_DEFINE_UNQUOTED([GET_STATUS_CONST], [$brio_qualifier],
    [The qualifier of the requests of MPI_Request_get_status_all, _any and _some.])
])

# BRIO_MPI_FEATURES
AC_DEFUN([BRIO_MPI_FEATURES], [
AC_CHECK_HEADERS([mpi-ext.h], [], [], [[#include <mpi.h>]])
_BRIO_MPI_DECLARES([HAVE_MPI_LARGE_COUNT], [MPI_File_read_c])
_BRIO_MPI_DECLARES([HAVE_MPI_FILE_C2F], [MPI_File_c2f])
_BRIO_MPI_DECLARES([HAVE_MPI_FILE_TOINT], [MPI_File_toint])
_BRIO_MPI_DECLARES([HAVE_MPI_SESSIONS], [MPI_Session_init])
_BRIO_MPI_DECLARES([HAVE_MPI_ERRORS_ABORT], [MPI_ERRORS_ABORT])
_BRIO_MPI_DECLARES([HAVE_MPI_REQUEST_GET_STATUS_ALL], [MPI_Request_get_status_all])
_BRIO_MPI_DECLARES([HAVE_MPIX_ASYNC_START], [MPIX_Async_start])
_BRIO_MPI_DECLARES([HAVE_MPIX_COMM_AGREE], [PMPIX_Comm_agree])
_BRIO_MPI_DECLARES([HAVE_MPIX_COMM_IAGREE], [PMPIX_Comm_iagree])
_BRIO_MPI_DECLARES([HAVE_MPIX_REQUEST_IS_COMPLETE], [PMPIX_Request_is_complete])
_BRIO_MPI_DECLARES([HAVE_MPIX_STREAM_SEND], [PMPIX_Stream_send])
_BRIO_MPI_DECLARES([HAVE_MPIX_THREADCOMM_INIT], [PMPIX_Threadcomm_init])
_BRIO_MPI_REQUESTS_QUALIFIER
])

# BRIO_PROG_MPIEXEC
AC_DEFUN([BRIO_PROG_MPIEXEC], [
AC_ARG_VAR([MPIEXEC], [MPI launcher for the tests (default: the one beside MPICC)])
AC_MSG_CHECKING([for the MPI launcher])
_BRIO_SIBLING([MPIEXEC], [mpiexec mpirun])
AC_MSG_RESULT([${MPIEXEC:-none}])
AS_IF([test -z "$MPIEXEC"],
    [AC_MSG_WARN([make check needs a launcher: install mpich or openmpi-bin, or set MPIEXEC])])
])

# _BRIO_FORTRAN_BINDING(NAME, STATEMENT)
# Adds NAME to MPI_FORTRAN_BINDINGS if a program that has STATEMENT links.
AC_DEFUN([_BRIO_FORTRAN_BINDING], [
printf '%s\n' 'program p' "$2" 'integer e' 'call MPI_Init(e)' 'end' >conftest.f90
AS_IF([$MPIFC_COMMAND -o conftest conftest.f90 >&AS_MESSAGE_LOG_FD 2>&1],
    [MPI_FORTRAN_BINDINGS="${MPI_FORTRAN_BINDINGS:+$MPI_FORTRAN_BINDINGS }$1"])
rm -f conftest conftest.f90
])

# BRIO_PROG_MPIFC
# Only tests and examples are compiled with it. MPIFC_PATH is the wrapper; in a Makefile, MPIFC is
# the command that runs it.
AC_DEFUN([BRIO_PROG_MPIFC], [
AC_ARG_VAR([MPIFC], [Fortran wrapper for the tests, or "no" (default: the one beside MPICC)])
AC_MSG_CHECKING([for Fortran bindings])
# The standard ABI has no Fortran library; the wrapper beside it belongs to another ABI.
AS_IF([test "$brio_abi" != abi], [_BRIO_SIBLING([MPIFC], [mpifort mpif90])])
MPI_FORTRAN_BINDINGS=
AS_IF([test "${MPIFC:-no}" != no], [
    MPIFC_COMMAND=$MPIFC
    brio_fc=${MPICH_FC:-$OMPI_FC}
    AS_IF([test -z "$brio_fc" && ! "$MPIFC" --version >/dev/null 2>&1], [brio_fc=gfortran])
    AS_IF([test -n "$brio_fc"], [
        MPI_ENVIRONMENT="$MPI_ENVIRONMENT MPICH_FC='$brio_fc' OMPI_FC='$brio_fc'"
        MPIFC_COMMAND="env MPICH_FC=$brio_fc OMPI_FC=$brio_fc $MPIFC"])
    _BRIO_FORTRAN_BINDING([mpif.h], [include 'mpif.h'])
    _BRIO_FORTRAN_BINDING([mpi], [use mpi])
    _BRIO_FORTRAN_BINDING([mpi_f08], [use mpi_f08])])
AC_MSG_RESULT([${MPI_FORTRAN_BINDINGS:-none}])
AS_IF([test -n "$MPI_FORTRAN_BINDINGS"], [MPIFC_PATH=$MPIFC MPIFC=$MPIFC_COMMAND], [MPIFC=])
AC_SUBST([MPIFC_PATH])
AC_SUBST([MPI_FORTRAN_BINDINGS])
AM_CONDITIONAL([HAVE_FORTRAN], [test -n "$MPIFC"])
])
