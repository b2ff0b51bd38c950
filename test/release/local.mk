# Compatibility with the last release. check-release needs git's history, so "make check" leaves it out.

check_PROGRAMS += test/release/linked test/release/preloaded
test_release_linked_SOURCES = test/release/client.c
test_release_linked_CPPFLAGS = $(AM_CPPFLAGS) -DLINKED
test_release_preloaded_SOURCES = test/release/client.c
test_release_preloaded_LDADD =

TESTS += test/release/compatibility.sh
EXTRA_DIST += test/release/1.0 test/release/1.1 test/release/check-release \
	test/release/compatibility.sh test/release/report_keys.py

.PHONY: last-release check-release clean-release
last-release:
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir/test/release/check-release" --build
check-release: test/install/installed test/release/preloaded
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir/test/release/check-release"

clean-local: clean-release
clean-release:
	rm -rf test/release/build-1.1
