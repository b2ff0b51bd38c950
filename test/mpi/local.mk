# Tests that run as MPI jobs. test/faults shares the harness.

check_LTLIBRARIES += test/mpi/libharness.la
test_mpi_libharness_la_SOURCES = test/mpi/access.c test/mpi/access.h test/mpi/cases.c \
	test/mpi/cases.h test/mpi/harness.c test/mpi/harness.h
test_mpi_libharness_la_LDFLAGS =
harness_libraries = test/mpi/libharness.la libbrio.la

check_PROGRAMS += test/mpi/property test/mpi/behaviour test/mpi/lifetime test/mpi/interposed \
	test/mpi/contention test/mpi/finalize_in_handler test/mpi/stack test/mpi/debug_log

test_mpi_property_SOURCES = test/mpi/property.c test/faults/redirect.c test/faults/redirect.h \
	test/mpi/oracle/generate.c test/mpi/oracle/generate.h \
	test/mpi/oracle/image.c test/mpi/oracle/image.h \
	test/mpi/oracle/item.c test/mpi/oracle/item.h \
	test/mpi/oracle/plan.c test/mpi/oracle/plan.h \
	test/mpi/oracle/random.h \
	test/mpi/oracle/transfer.c test/mpi/oracle/transfer.h \
	test/mpi/oracle/typemap.c test/mpi/oracle/typemap.h
test_mpi_property_LDADD = $(harness_libraries)

test_mpi_behaviour_SOURCES = test/mpi/behaviour.c test/mpi/aggregators.c test/mpi/arguments.c \
	test/mpi/handlers.c test/mpi/large.c test/mpi/layers.c test/mpi/limits.c test/mpi/names.c \
	test/mpi/progress.c test/mpi/queues.c test/mpi/requests.c test/mpi/threads.c \
	test/mpi/leases.c test/mpi/side_effects.c test/mpi/windows.c test/mpi/conventions.c
test_mpi_behaviour_LDADD = $(harness_libraries)

test_mpi_lifetime_LDADD = $(harness_libraries)
test_mpi_interposed_LDADD = $(harness_libraries)
test_mpi_finalize_in_handler_LDADD = $(harness_libraries)
test_mpi_debug_log_LDADD = $(harness_libraries)
test_mpi_stack_LDADD = $(harness_libraries)

test_mpi_contention_SOURCES = test/mpi/contention.c test/faults/redirect.c test/faults/redirect.h
test_mpi_contention_LDADD = $(harness_libraries)

mpi_tests = test/mpi/debug_log.sh \
	test/mpi/property.sh test/mpi/behaviour.sh test/mpi/large.sh test/mpi/lifetime.sh \
	test/mpi/contention.sh test/mpi/lock_log.sh test/mpi/stack.sh
TESTS += $(mpi_tests)
EXTRA_DIST += $(mpi_tests) test/mpi/common.sh
