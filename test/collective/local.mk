# The collective engine, judged by the messages and system calls that it makes.

check_PROGRAMS += test/collective/collective
test_collective_collective_SOURCES = test/collective/collective.c test/collective/holes.c \
	test/collective/observe.c test/collective/observe.h test/collective/rounds.c \
	test/collective/routes.c test/faults/redirect.c test/faults/redirect.h
test_collective_collective_LDADD = $(harness_libraries)

TESTS += test/collective/collective.sh test/collective/routed.sh
EXTRA_DIST += test/collective/collective.sh test/collective/routed.sh
