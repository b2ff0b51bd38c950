# brio-jansson.m4 - find the JSON library of `brio report`. The I/O library does not use it.

# BRIO_JANSSON
# Its absence is an error only with --with-jansson. Sets the conditional HAVE_JANSSON.
AC_DEFUN([BRIO_JANSSON], [
AC_ARG_WITH([jansson], [AS_HELP_STRING([--without-jansson], [build without brio report])],
    [], [with_jansson=check])
AS_IF([test "$with_jansson" != no], [
    brio_found=no
    brio_fix="install libjansson-dev (Debian) or jansson-devel (Fedora)"
    AC_CHECK_HEADER([jansson.h], [AC_CHECK_LIB([jansson], [json_loadb], [brio_found=yes])], [], [ ])
    AS_CASE([$brio_found:$with_jansson],
        [no:yes], [AC_MSG_ERROR([cannot find Jansson: $brio_fix])],
        [no:*], [AC_MSG_WARN([building without brio report: $brio_fix])])
    with_jansson=$brio_found])
AM_CONDITIONAL([HAVE_JANSSON], [test "$with_jansson" = yes])
])
