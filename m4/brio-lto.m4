# BRIO_LTO: sets LTO_CFLAGS for link-time optimisation, where the compiler is a GCC that has it.
# The objects keep their machine code too, for libbrio.a and for linking with another compiler.
AC_DEFUN([BRIO_LTO], [
    AC_ARG_ENABLE([lto], [AS_HELP_STRING([--disable-lto], [do not optimise across source files])])
    AS_IF([test "$enable_lto" != no], [
        AC_MSG_CHECKING([for link-time optimisation])
        LTO_CFLAGS='-flto=auto -ffat-lto-objects'
        brio_saved_cflags=$CFLAGS
        CFLAGS="$CFLAGS $LTO_CFLAGS"
        AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#if defined __clang__ || defined __INTEL_COMPILER || defined __NVCOMPILER
#error its objects have another form
#endif]])], [], [LTO_CFLAGS=])
        CFLAGS=$brio_saved_cflags
        AC_MSG_RESULT([${LTO_CFLAGS:-no}])])
    AC_SUBST([LTO_CFLAGS])])
