# Tests on several nodes, GlusterFS, CephFS, NFS and Lustre. They need root, so "make check" leaves them out.

EXTRA_PROGRAMS += test/testbeds/scenario test/testbeds/interleaved
test_testbeds_scenario_SOURCES = test/testbeds/scenario.c test/testbeds/scenario.h test/testbeds/full_disk.c \
	test/testbeds/caches.c test/testbeds/connect.c test/testbeds/flushes.c test/testbeds/locks.c test/testbeds/mounts.c \
	test/testbeds/growth.c test/testbeds/lustre.c test/testbeds/own_writes.c test/testbeds/shared.c test/testbeds/unshared.c
test_testbeds_scenario_LDADD = tools/conform/libcheck.la libbrio.la
test_testbeds_interleaved_LDADD =
CLEANFILES += test/testbeds/scenario test/testbeds/interleaved

EXTRA_DIST += test/testbeds/on-nodes test/testbeds/on-gluster test/testbeds/on-nfs test/testbeds/on-ceph \
	test/testbeds/on-guest test/testbeds/on-lustre test/testbeds/check-lustre \
	test/testbeds/check-ceph test/testbeds/check-drivers test/testbeds/common.sh \
	test/testbeds/check-nodes test/testbeds/check-gluster test/testbeds/check-nfs test/testbeds/measure-traffic \
	test/testbeds/measure-requests

.PHONY: check-nodes check-gluster check-ceph check-nfs check-lustre check-drivers measure-network measure-locks \
	measure-requests

check-nodes check-gluster check-ceph check-nfs check-lustre: test/testbeds/scenario test/testbeds/interleaved \
		test/mpi/property test/mpi/behaviour test/cache/cache tools/conform/brio-conform
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir/test/testbeds/$@"

check-gluster: test/drivers/coherence
check-nfs: bench/patterns

check-drivers: test/drivers/mock.la test/drivers/libgpfs.la test/drivers/contention \
		test/drivers/coherence test/mpi/property tools/conform/brio-conform
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir/test/testbeds/$@"

measure-network measure-locks: test/testbeds/interleaved libbrio.la
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir/test/testbeds/measure-traffic" $(@:measure-%=%)

REQUESTS_TESTBED = nfs -o vers=4.2
measure-requests: bench/patterns libbrio.la
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir"/test/testbeds/on-$(REQUESTS_TESTBED) -r 1 -t 3600 -- \
	    "$$top_srcdir/test/testbeds/$@" $(BENCH_FLAGS)
