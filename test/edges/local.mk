# Cases that each need one particular system call to fail, stall or be counted.

check_PROGRAMS += test/edges/edges
test_edges_edges_SOURCES = test/edges/edges.c test/faults/redirect.c test/faults/redirect.h
test_edges_edges_LDADD = $(harness_libraries)

TESTS += test/edges/edges.sh
EXTRA_DIST += test/edges/edges.sh
