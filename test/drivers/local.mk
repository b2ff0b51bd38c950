# The drivers for parallel filesystems, on a preloaded mock, and loaded drivers.

mock_state = test/drivers/mock/state.c test/drivers/mock/state.h
mock_ldflags = -module -avoid-version -rpath /nowhere

check_LTLIBRARIES += test/drivers/mock.la test/drivers/libgpfs.la test/drivers/libchecks.la
test_drivers_mock_la_SOURCES = $(mock_state) test/drivers/mock/calls.c \
	test/drivers/mock/client_cache.c test/drivers/mock/locks.c test/drivers/mock/lustre.c
test_drivers_mock_la_LDFLAGS = $(mock_ldflags)
test_drivers_libgpfs_la_SOURCES = $(mock_state) test/drivers/mock/gpfs.c
test_drivers_libgpfs_la_LDFLAGS = $(mock_ldflags)
test_drivers_libchecks_la_SOURCES = $(mock_state) test/drivers/checks.c test/drivers/checks.h
test_drivers_libchecks_la_LDFLAGS =

check_PROGRAMS += test/drivers/layouts test/drivers/loading test/drivers/classic_lock \
	test/drivers/choice
EXTRA_PROGRAMS += test/drivers/contention test/drivers/coherence
CLEANFILES += test/drivers/contention test/drivers/coherence
test_drivers_layouts_LDADD = test/drivers/libchecks.la $(harness_libraries)
test_drivers_contention_LDADD = $(test_drivers_layouts_LDADD)
test_drivers_coherence_LDADD = $(test_drivers_layouts_LDADD)
test_drivers_loading_LDADD = $(test_drivers_layouts_LDADD)
test_drivers_classic_lock_LDADD = libinternal.la
test_drivers_choice_LDADD = libinternal.la

TESTS += test/drivers/mock.sh test/drivers/loading.sh test/drivers/classic_lock \
	test/drivers/choice
EXTRA_DIST += test/drivers/mock.sh test/drivers/loading.sh test/drivers/common.sh
