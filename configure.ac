AC_PREREQ([2.69])
dnl brio.h is the one place that holds the version.
AC_INIT([Brio], m4_esyscmd_s([sed -n 's/^#define BRIO_VERSION "\(.*\)"/\1/p' include/brio.h]))
AC_CONFIG_SRCDIR([include/brio.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-define tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

BRIO_PROG_MPICC
BRIO_MPI_RPATH
AC_PROG_CC

# What may be missing comes first, so that the user gets the error early.
BRIO_MPI_HOST
BRIO_LINK_WITHOUT_MPI
BRIO_OPTIONAL_LIBRARY([uring], [io_uring_queue_init], [liburing-dev], [liburing-devel])
BRIO_OPTIONAL_LIBRARY([aio], [io_setup], [libaio-dev], [libaio-devel])

AM_PROG_AR
LT_INIT
AS_IF([test "$enable_shared" != yes],
    [AC_MSG_ERROR([Brio cannot be built without its shared library])])
AM_CONDITIONAL([CROSS_COMPILING], [test "$cross_compiling" = yes])
AM_CONDITIONAL([BUILD_STATIC], [test "$enable_static" = yes])
AC_SUBST([enable_static])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AS_IF([test "$enable_static" = yes && test -z "$OBJCOPY"],
    [AC_MSG_ERROR([libbrio.a needs objcopy: install binutils, or pass --disable-static])])

AC_DEFINE([_GNU_SOURCE], [1], [Brio uses Linux's own system calls.])
AC_SYS_LARGEFILE

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])
AC_ARG_ENABLE([debug],
    [AS_HELP_STRING([--enable-debug], [check invariants and the lock order, and abort on a failure])])
AS_IF([test "$enable_debug" = yes], [is_debug_build=1], [is_debug_build=0])
AC_DEFINE_UNQUOTED([IS_DEBUG_BUILD], [$is_debug_build], [1 if assertions are checked, else 0.])
BRIO_LTO
BRIO_STACK_LIMIT

BRIO_MPI_FEATURES
BRIO_PROG_MPIEXEC
BRIO_PROG_MPIFC

AC_SEARCH_LIBS([dlsym], [dl])
BRIO_CHECK_FRAMEWORK
BRIO_JANSSON

BRIO_INSTALL_PATHS

AC_CONFIG_FILES([Makefile test/environment packaging/brio.pc packaging/cmake/BrioConfig.cmake
    packaging/cmake/BrioConfigVersion.cmake packaging/modules/brio packaging/modules/brio-preload])
AC_OUTPUT

AC_MSG_NOTICE([Brio $PACKAGE_VERSION is configured:
    MPI        $MPI_NAME ($MPICC)
    launcher   ${MPIEXEC:-none}
    Fortran    ${MPI_FORTRAN_BINDINGS:-none}
    liburing   $with_liburing
    libaio     $with_libaio
    Jansson    $with_jansson
    prefix     $prefix])
