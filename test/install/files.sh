#!/bin/sh
# make install installs each file under DESTDIR, and make uninstall removes them all.
# shellcheck source=test/install/common.sh
. "${top_srcdir:?}/test/install/common.sh"

for file in "$brio" "$library" "$core" "$libdir/libbrio.so" "$libdir/pkgconfig/brio.pc" \
    "$includedir/brio.h"; do
    [ -f "$file" ] || fail "$file is missing"
done
[ "$static" = no ] || [ -f "$libdir/libbrio.a" ] || fail "libbrio.a is missing"
[ ! -e "$libdir/libbrio.la" ] || fail "libbrio.la is installed"

readelf -d "$library" "$core" | grep -v ^File: >dynamic
expect_match dynamic 'SONAME.*\[libbrio\.so\.1\]'
expect_match dynamic NODELETE
expect_no_match dynamic 'TEXTREL|SYMBOLIC|NEEDED.*libmpi'

# Nothing refers to the build tree or to DESTDIR, and each program starts.
for program in "$bindir"/*; do
    readelf -d "$program" >>dynamic
    expect_status 0 "$program" --help
done
grep -F -e "$top_builddir/.libs" -e "$root" dynamic "$libdir/pkgconfig/brio.pc" &&
    fail "a path of the build is installed"

# ldconfig accepts the linker script without a warning, and does not change it.
expect_status 0 /sbin/ldconfig -n "$libdir"
expect_lines err
expect_match "$libdir/libbrio.so" '^INPUT'

find "$mandir" -type f | sort >pages
expect_match pages 'man1/.*brio[^/]*\.1$'
expect_match pages 'man1/.*brio-conform.*\.1$'
expect_match pages 'man7/.*brio-hints.*\.7$'
if command -v man >/dev/null; then
    while read -r page; do
        MANWIDTH=80 man --warnings -l "$page" >out 2>err
        expect_match out '^NAME'
        expect_lines err
    done <pages
fi

# The second installation is an upgrade in place.
for target in install install uninstall; do
    make -s -C "$top_builddir" $target DESTDIR="$scratch/stage" >out 2>&1 ||
        fail "make $target: $(cat out)"
done
find stage ! -type d >remaining
expect_lines remaining
