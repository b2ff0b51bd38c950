# The library and a workload on a simulated machine, under SimGrid's SMPI. See docs/simulation.md.

workload_sources = \
	simulation/decomposition.c \
	simulation/decomposition.h \
	simulation/measure.h \
	simulation/workload.c
machine_sources = \
	simulation/machine/filesystem.c \
	simulation/machine/machine.c \
	simulation/machine/machine.h \
	simulation/machine/memory.c \
	simulation/machine/messages.c \
	simulation/machine/prelude.h \
	simulation/machine/process.c \
	simulation/machine/tasks.c \
	simulation/machine/threads.c
EXTRA_DIST += $(machine_sources) simulation/machine/exports.map simulation/jobs.py \
	simulation/plot.py simulation/simulate.py

EXTRA_PROGRAMS += simulation/real-workload
simulation_real_workload_SOURCES = $(workload_sources) simulation/measure_real.c
simulation_real_workload_LDFLAGS = $(AM_LDFLAGS) -export-dynamic

# Not smpicc, whose macros would redirect the C library's functions, and not the MPI wrapper.
SIMULATION_CC = gcc
SIMULATION_INCLUDES = -isystem /usr/include/smpi
SIMULATION_OPTIONS = -O1
# Empty for a backtrace.
SIMULATION_STRIP = -s

simulated_sources = $(filter-out adio/runtime/task.c mpi-io/mpi_library/fortran% %/spawn.c, \
	$(filter %.c,$(library_sources) $(machine_sources) $(workload_sources)))
simulated_objects = $(simulated_sources:%.c=simulation/objects/%.smpi.o)
include_dependencies = $(eval -include $(wildcard $(simulated_objects:.o=.d)))
simulation_wrappers = $(shell sed -n 's/^WRAP.[^,]*, \([a-z_]*\),.*/-Wl,--wrap=\1/p' \
	$(addprefix $(srcdir)/,$(machine_sources)))

# Without what configure has found out about the MPI library and the optional libraries.
simulation/objects/config.h: config.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && grep -vE 'HAVE_|BRIO_HOST_' config.h >$@

simulation/objects/%.smpi.o: %.c simulation/objects/config.h
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(SIMULATION_CC) -std=gnu11 -fPIC -fno-inline-atomics \
		-fno-semantic-interposition -ffunction-sections -fno-asynchronous-unwind-tables \
		-U_FORTIFY_SOURCE -MMD -MP $(SIMULATION_INCLUDES) -I$(srcdir) -I$(srcdir)/include \
		-include simulation/objects/config.h -include simulation/machine/prelude.h \
		$(if $(filter simulation/%,$*),-Wall -Wextra $(WERROR)) $(SIMULATION_OPTIONS) -c -o $@ $<

# Each rank's copy has only two mappings, because of vm.max_map_count.
simulation/workload.so: $(simulated_objects) simulation/machine/exports.map $(include_dependencies)
	$(AM_V_CCLD)$(SIMULATION_CC) -shared -o $@ $(simulated_objects) $(simulation_wrappers) \
		-Wl,-Bsymbolic,-z,defs,-z,noseparate-code,-z,norelro,--gc-sections $(SIMULATION_STRIP) \
		-Wl,--version-script=$(srcdir)/simulation/machine/exports.map -lsimgrid -lm

CLEANFILES += simulation/workload.so simulation/real-workload simulation/objects/config.h \
	$(simulated_objects) $(simulated_objects:.o=.d)

# SIMULATE has arguments for the script, such as SIMULATE='--size 256x4 cyclic'.
simulate_command = PYTHONDONTWRITEBYTECODE=1 $(srcdir)/simulation/simulate.py
.PHONY: simulate simulate-check simulate-small simulate-large simulate-compare simulate-plot

# Prints the counts of every scenario at 16, 64 and 256 nodes of 4 ranks.
simulate: simulation/workload.so
	@$(simulate_command) table $(SIMULATE)

# Asserts the limits at 1,024 nodes.
simulate-check: simulation/workload.so
	@$(simulate_command) check $(SIMULATE)

# The same at 32 nodes, in seconds.
simulate-small: simulation/workload.so
	@$(simulate_command) check --size 32x4 $(SIMULATE)

# Runs 10,240 ranks, as 80 nodes of 128.
simulate-large: simulation/workload.so
	@$(simulate_command) table --size 80x128 $(SIMULATE)

# As root: asserts that the build's MPI library, on 16 to 64 virtual nodes, has the same counts of
# messages, bytes, reads and writes. It omits the scenarios whose counts depend on timing.
simulate-compare: simulation/workload.so simulation/real-workload
	@$(simulate_command) compare --mpi '$(MPI_HOST)' $(SIMULATE)

# Regenerates the plot and its table.
simulate-plot: simulation/workload.so
	@PYTHONDONTWRITEBYTECODE=1 $(srcdir)/simulation/plot.py
