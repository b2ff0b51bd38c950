# BRIO_STACK_LIMIT: sets STACK_CFLAGS, so that every call fits a thread stack of 16 KiB.
# The warning allows a frame one buffer of PATH_MAX bytes. GCC's parameters keep inlining from
# adding such frames together. Sanitizers enlarge every frame, so they get no limit.
AC_DEFUN([BRIO_STACK_LIMIT], [
    STACK_CFLAGS=
    AS_CASE([$CFLAGS], [*-fsanitize=*], [], [
        brio_saved_cflags=$CFLAGS
        for brio_flags in -Wframe-larger-than=7168 \
            '--param=large-stack-frame=3072 --param=large-stack-frame-growth=0'; do
            CFLAGS="$brio_saved_cflags -Werror $brio_flags"
            AC_COMPILE_IFELSE([AC_LANG_PROGRAM([])], [STACK_CFLAGS="$STACK_CFLAGS $brio_flags"])
        done
        CFLAGS=$brio_saved_cflags])
    AC_SUBST([STACK_CFLAGS])])
