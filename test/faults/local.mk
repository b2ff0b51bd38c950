# Brio under faults, injected and real.

fault_programs = test/faults/sweep test/faults/rejections test/faults/resource_failures test/faults/killed \
	test/faults/memory
check_PROGRAMS += $(fault_programs)

test_faults_sweep_SOURCES = test/faults/sweep.c test/faults/inject.c test/faults/inject.h \
	test/faults/inject_mpi.c \
	test/faults/redirect.c test/faults/redirect.h test/faults/scenario.c test/faults/scenario.h
test_faults_sweep_LDADD = $(harness_libraries) $(QUEUE_LIBS)

fault_workload = test/faults/workload.c test/faults/workload.h
test_faults_rejections_SOURCES = test/faults/rejections.c $(fault_workload)
test_faults_rejections_LDADD = $(harness_libraries)
test_faults_resource_failures_SOURCES = test/faults/resource_failures.c $(fault_workload)
test_faults_resource_failures_LDADD = $(harness_libraries)
test_faults_killed_LDADD = $(harness_libraries)
test_faults_memory_LDADD = $(harness_libraries)

fault_tests = test/faults/sweep.sh test/faults/real.sh test/faults/full.sh test/faults/memory.sh
TESTS += $(fault_tests)
EXTRA_DIST += $(fault_tests) test/faults/races.sh test/faults/host-leaks.txt

# The forms that take minutes.
.PHONY: check-long
check-long: $(fault_programs) test/mpi/property test/mpi/behaviour
	. test/environment && export LAUNCH_TIMEOUT=3600 && \
	"$$top_srcdir/test/faults/sweep.sh" --long && \
	"$$top_srcdir/test/collective/routed.sh" --long && \
	"$$top_srcdir/test/faults/real.sh" --long && \
	"$$top_srcdir/test/faults/memory.sh" --long && \
	"$$top_srcdir/test/mpi/behaviour.sh" --long && \
	SCALE=$${SCALE:-5} "$$top_srcdir/test/mpi/property.sh"
