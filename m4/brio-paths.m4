# brio-paths.m4 - how installed programs find the installed library.

# _BRIO_RELATIVE(VARIABLE, FROM, TO)
AC_DEFUN([_BRIO_RELATIVE], [
AS_IF([$1=$(realpath -ms --relative-to="$(brio_expand "$2")" "$(brio_expand "$3")")], [],
    [AC_MSG_ERROR([cannot run realpath: install coreutils])])
AC_SUBST([$1])
])

# BRIO_INSTALL_PATHS
# BIN_TO_LIB leads from bindir to libdir, so that an installation can be moved.
# CMAKE_TO_* and MODULE_TO_* do so from the directories of the CMake package and of a module.
# PC_RPATH is brio.pc's run path, which is empty for the loader's own directories.
AC_DEFUN([BRIO_INSTALL_PATHS], [
brio_expand() (
    test "$prefix" != NONE || prefix=$ac_default_prefix
    test "$exec_prefix" != NONE || exec_prefix=$prefix
    eval "brio_path=\"$[]1\""
    eval "echo \"$brio_path\""
)
brio_libdir=$(brio_expand "$libdir")
_BRIO_RELATIVE([BIN_TO_LIB], [$bindir], [$libdir])
AC_DEFINE_UNQUOTED([BRIO_BIN_TO_LIB], ["$BIN_TO_LIB"], [The path from bindir to libdir.])
AC_DEFINE_UNQUOTED([BRIO_SYSCONFDIR], ["$(brio_expand "$sysconfdir")"], [The directory of brio.conf.])

_BRIO_RELATIVE([CMAKE_TO_BIN], [$libdir/cmake/Brio], [$bindir])
_BRIO_RELATIVE([CMAKE_TO_INCLUDE], [$libdir/cmake/Brio], [$includedir])
_BRIO_RELATIVE([MODULE_TO_BIN], [$datadir/modulefiles/brio], [$bindir])
_BRIO_RELATIVE([MODULE_TO_LIB], [$datadir/modulefiles/brio], [$libdir])
_BRIO_RELATIVE([MODULE_TO_INCLUDE], [$datadir/modulefiles/brio], [$includedir])
_BRIO_RELATIVE([MODULE_TO_MAN], [$datadir/modulefiles/brio], [$mandir])
AC_SUBST([BRIO_COMMAND], [$(echo brio | sed "$(echo "$program_transform_name" | sed 's/\$\$/$/g')")])

AS_CASE([$brio_libdir],
    [/lib | /lib64 | /usr/lib | /usr/lib64 | /usr/lib/*-linux-gnu], [PC_RPATH=],
    [PC_RPATH='-Wl,-rpath,${libdir}'])
AC_SUBST([PC_RPATH])
])
