# Unit tests of layouts, data representations and the datatype decoder.

if HAVE_CHECK
check_PROGRAMS += test/unit/leaves test/unit/datatypes
TESTS += test/unit/leaves test/unit/datatypes.sh
endif
EXTRA_DIST += test/unit/datatypes.sh

unit_sources = test/unit/random.c test/unit/random.h test/unit/suites.c test/unit/suites.h

test_unit_leaves_SOURCES = $(unit_sources) test/unit/leaves.c test/unit/model.c \
    test/unit/model.h test/unit/conversion.c test/unit/copy.c \
    test/unit/coverage.c test/unit/layout.c test/unit/lock_table.c test/unit/range_set.c test/unit/schedule.c \
    test/unit/memory_limit.c test/unit/storage.c test/unit/version.c
test_unit_leaves_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
test_unit_leaves_LDADD = libinternal.la $(CHECK_LIBS)

test_unit_datatypes_SOURCES = $(unit_sources) test/unit/datatypes.c test/unit/datatypes.h \
    test/unit/constructors.c test/unit/lifetime.c test/unit/representations.c
test_unit_datatypes_CFLAGS = $(AM_CFLAGS) $(CHECK_CFLAGS)
test_unit_datatypes_LDADD = libinternal.la $(CHECK_LIBS)
