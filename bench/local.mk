# Benchmarks. Only what brio-bench shares is built by default. bench/README.md describes the targets.

bench_common = bench/common/contents.c bench/common/contents.h bench/common/harness.c \
	bench/common/harness.h bench/common/shapes.c bench/common/shapes.h
bench_workloads = bench/common/measure.c bench/common/measure.h bench/common/workloads.c \
	bench/common/workloads.h $(bench_common)
bench_programs = bench/patterns bench/overlap bench/growth bench/messages bench/gpu bench/report_cost
EXTRA_PROGRAMS += bench/patterns bench/overlap bench/growth bench/messages bench/gpu bench/report_cost
CLEANFILES += $(bench_programs) bench/results.tsv $(NODES_TESTBEDS:%=bench/%.tsv)

# The timed programs are not linked with Brio, so that one binary measures it and the host.
bench_patterns_SOURCES = bench/patterns.c $(bench_workloads)
bench_patterns_LDADD =
bench_overlap_SOURCES = bench/overlap.c $(bench_common)
bench_overlap_LDADD =
bench_messages_SOURCES = bench/messages.c bench/common/harness.c bench/common/harness.h
bench_messages_LDADD =
bench_gpu_SOURCES = bench/gpu.c bench/common/gpu_driver.c bench/common/gpu_driver.h \
	bench/common/harness.c bench/common/harness.h
bench_gpu_LDADD =
bench_report_cost_SOURCES = bench/report_cost.c bench/common/harness.c bench/common/harness.h
bench_growth_SOURCES = bench/growth.c bench/common/harness.c bench/common/harness.h

# jobs.py compiles hdf5.c and pnetcdf.c, for each MPI that has those libraries.
# scripts/matrix compiles pnetcdf_extents.c.
EXTRA_DIST += bench/README.md bench/chart.py bench/compare.py bench/hdf5.c bench/jobs.py \
	bench/measure-growth bench/overlap.py bench/pnetcdf.c bench/results.py bench/targets.tsv \
	bench/targets-nodes.tsv bench/targets-lustre.tsv bench/gpu.py bench/pnetcdf_extents.c

# applications.py compiles the C files among these.
EXTRA_DIST += bench/applications.py bench/gluster_profile.py bench/applications/abinit.abi \
	bench/applications/abinit.psp bench/applications/cp2k.inp bench/applications/lammps.in \
	bench/applications/meep.ctl bench/applications/p4est.c bench/applications/petsc.c \
	bench/applications/pnetcdf.c bench/applications/saturne-mesh bench/applications/saturne.xml \
	bench/applications/timer.c

BENCH_MIB = 128
BENCH_RANKS = 2
BENCH_REPS = 7
BENCH_TIMEOUT = 60
BENCH_DIR = .
BENCH_PEERS = $(bench_host)
BENCH_RESULTS = bench/results.tsv
BENCH_FLAGS =

# Also lustre, if LUSTRE_PREFIX is set; see test/testbeds/on-lustre.
NODES_TESTBEDS = gluster ceph
NODES_SHAPE = -n 2 -r 1
NODES_MIB = 32
NODES_REPS = 3
NODES_TIMEOUT = 20
NODES_PEERS = $(bench_host) $(if $(filter ompi%,$(bench_host)),$(bench_host):romio)

GROWTH_SHAPES = 1x2 1x8 1x32 2x1 2x4 2x16 4x4 8x1 8x4
GROWTH_DRIVERS = generic scalable
GROWTH_MIB = 8
GROWTH_TIMEOUT = 300

# The tests' environment is left out, since its library path would reach the other hosts too.
bench_host = $(or $(MPI_HOST),mpi)
bench_options = --brio '$(bench_host)=.libs/libbrio.so.1' --built '$(bench_host)=bench' \
	--peers '$(BENCH_PEERS)' --mib '$(BENCH_MIB)' --ranks '$(BENCH_RANKS)' --reps '$(BENCH_REPS)' \
	--timeout '$(BENCH_TIMEOUT)' --dir '$(BENCH_DIR)' \
	--mpicc '$(MPICC)' --mpiexec '$(MPIEXEC) $(MPIEXEC_FLAGS)'

.PHONY: bench bench-nodes bench-compare bench-overlap bench-messages bench-growth bench-gpu \
	bench-report bench-applications

# One after the other, even under make -j.
bench:
	@$(MAKE) $(AM_MAKEFLAGS) bench-nodes
	@$(MAKE) $(AM_MAKEFLAGS) bench-compare
	@$(MAKE) $(AM_MAKEFLAGS) bench-overlap

bench-nodes: bench/patterns libbrio.la
	@status=0; for testbed in $(NODES_TESTBEDS); do \
	    [ "$$(id -u)" = 0 ] || { echo 'bench: skipping the runs between nodes, which need root'; break; }; \
	    echo "$$testbed:"; \
	    $(top_srcdir)/test/testbeds/on-$$testbed $(NODES_SHAPE) -t 7200 \
	        $$([ $$testbed != lustre ] || echo -w bench) -- \
	        python3 -B $(top_srcdir)/bench/compare.py $(bench_options) --nodes \
	        --peers '$(NODES_PEERS)' --mib '$(NODES_MIB)' --reps '$(NODES_REPS)' \
	        --timeout '$(NODES_TIMEOUT)' --tsv bench/$$testbed.tsv $(BENCH_FLAGS) || status=1; \
	done; exit $$status

bench-compare: bench/patterns libbrio.la
	@python3 -B $(top_srcdir)/bench/compare.py $(bench_options) --tsv '$(BENCH_RESULTS)' $(BENCH_FLAGS)

# Debian builds the applications for its Open MPI.
bench-applications: libbrio.la
	@[ '$(MPI_HOST)' = ompi4 ] || { echo 'bench: the applications need the ompi4 build' >&2; exit 2; }
	@$(top_srcdir)/scripts/install-packages applications
	@$(if $(APPLICATIONS_TESTBED),$(top_srcdir)/test/testbeds/on-$(APPLICATIONS_TESTBED) $(NODES_SHAPE) -t 7200 --) \
	    python3 -B $(top_srcdir)/bench/applications.py --brio ompi4=.libs/libbrio.so.1 \
	    --peers ompi4,ompi4:romio --timeout '$(BENCH_TIMEOUT)' \
	    $(if $(APPLICATIONS_TESTBED),--nodes,--dir '$(BENCH_DIR)') $(BENCH_FLAGS)

bench-overlap: bench/overlap libbrio.la
	@python3 -B $(top_srcdir)/bench/overlap.py $(bench_options)

bench-gpu: bench/gpu libbrio.la
	@python3 -B $(top_srcdir)/bench/gpu.py $(bench_options) $(BENCH_FLAGS)

bench-messages: bench/messages libbrio.la
	@$(AM_TESTS_ENVIRONMENT) for round in 1 2 3 4 5; do \
	    printf 'host: ' && "$$LAUNCH" 2 bench/messages && \
	    printf 'Brio: ' && "$$LAUNCH" 2 env LD_PRELOAD="$$BRIO_LIBRARY" bench/messages || exit; \
	done

bench-report: bench/report_cost
	@$(AM_TESTS_ENVIRONMENT) "$$LAUNCH" 1 bench/report_cost

bench-growth: bench/growth
	@$(AM_TESTS_ENVIRONMENT) SHAPES='$(GROWTH_SHAPES)' DRIVERS='$(GROWTH_DRIVERS)' \
		MIB='$(GROWTH_MIB)' TIMEOUT='$(GROWTH_TIMEOUT)' "$$top_srcdir/bench/measure-growth"
