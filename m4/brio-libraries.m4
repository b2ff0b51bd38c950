# brio-libraries.m4 - find the libraries that Brio uses, and name the package of a missing one.

# BRIO_OPTIONAL_LIBRARY(NAME, FUNCTION, DEBIAN-PACKAGE, FEDORA-PACKAGE)
# Requires libNAME unless --without-libNAME is given, so that no build loses a back end unnoticed.
# Defines HAVE_LIBNAME and adds the library to QUEUE_LIBS.
AC_DEFUN([BRIO_OPTIONAL_LIBRARY], [
AC_ARG_WITH([lib$1], [AS_HELP_STRING([--without-lib$1], [build without the lib$1 back end])],
    [], [with_lib$1=yes])
AS_IF([test "$with_lib$1" != no], [
    brio_found=no
    AC_CHECK_HEADER([lib$1.h], [AC_CHECK_LIB([$1], [$2], [brio_found=yes])], [], [ ])
    AS_IF([test $brio_found = no], [AC_MSG_ERROR([cannot find lib$1.
Install $3 (Debian) or $4 (Fedora), or pass --without-lib$1.])])
    AC_DEFINE(AS_TR_CPP([HAVE_LIB$1]), [1], [The lib$1 back end is built.])
    QUEUE_LIBS="$QUEUE_LIBS -l$1"])
AC_SUBST([QUEUE_LIBS])
AM_CONDITIONAL(AS_TR_CPP([HAVE_LIB$1]), [test "$with_lib$1" != no])
])

# BRIO_CHECK_FRAMEWORK
# Check is needed by `make check` alone, so its absence is only a warning here.
AC_DEFUN([BRIO_CHECK_FRAMEWORK], [
AC_ARG_VAR([CHECK_CFLAGS], [compiler flags for Check, overriding pkg-config])
AC_ARG_VAR([CHECK_LIBS], [linker flags for Check, overriding pkg-config])
AC_CHECK_TOOL([PKG_CONFIG], [pkg-config], [false])
AC_MSG_CHECKING([for Check])
AS_IF([test -z "$CHECK_LIBS" && $PKG_CONFIG --exists check], [
    CHECK_CFLAGS=$($PKG_CONFIG --cflags check)
    CHECK_LIBS=$($PKG_CONFIG --libs check)])
AC_MSG_RESULT([${CHECK_LIBS:-no}])
AS_IF([test -z "$CHECK_LIBS"], [AC_MSG_WARN([make check needs the packages check and pkg-config])])
AM_CONDITIONAL([HAVE_CHECK], [test -n "$CHECK_LIBS"])
])
