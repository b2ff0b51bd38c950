# The write-behind and read-ahead cache, and the visibility guarantee.

check_PROGRAMS += test/cache/cache test/cache/dlsym test/cache/termination
test_cache_cache_SOURCES = test/cache/main.c test/cache/burst.h test/cache/counts.c \
	test/cache/flush_points.c \
	test/cache/early_reads.c test/cache/failures.c test/cache/handles.c test/cache/libc_calls.c \
	test/cache/limits.c test/cache/model.c test/cache/orderings.c test/cache/orderings.h \
	test/faults/redirect.c test/faults/redirect.h
test_cache_dlsym_LDADD = $(harness_libraries)
test_cache_termination_LDADD = $(harness_libraries)
test_cache_cache_LDADD = $(harness_libraries)

cache_tests = test/cache/cache.sh test/cache/fortran.sh test/cache/hdf5.sh \
	test/cache/termination.sh test/cache/intercepted.sh
TESTS += $(cache_tests)
EXTRA_DIST += $(cache_tests) test/cache/hdf5.c test/cache/ordered.F90 test/cache/unintercepted.txt
