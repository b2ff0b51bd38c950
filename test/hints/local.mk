# Hints, counters and the report.

if HAVE_CHECK
check_PROGRAMS += test/hints/unit
TESTS += test/hints/unit
endif
test_hints_unit_SOURCES = test/hints/counters.c test/hints/settings.c test/hints/site.c \
    test/hints/suites.h test/hints/unit.c tools/hints_manual.c
test_hints_unit_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
test_hints_unit_LDADD = libinternal.la $(CHECK_LIBS)

TESTS += test/hints/page.sh
EXTRA_DIST += test/hints/page.sh

check_PROGRAMS += test/hints/through_mpi
test_hints_through_mpi_LDADD = test/mpi/libharness.la libbrio.la
TESTS += test/hints/through_mpi.sh test/hints/profiler.sh
EXTRA_DIST += test/hints/through_mpi.sh test/hints/profiler.sh test/hints/profiler.c
