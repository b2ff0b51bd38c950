# One Makefile builds everything. Each directory lists its own files in a fragment, with +=.

ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_srcdir)/include
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra $(WERROR)
# For what is installed. Tests convert freely between int and MPI's many integer types.
strict_cflags = $(AM_CFLAGS) -Wconversion
# Each source is compiled once, as position-independent code.
AM_LIBTOOLFLAGS = --tag=disable-static

# Programs are real executables and not libtool's scripts, so that launchers, preloads and
# debuggers see the program itself. One that is installed sets its _LDFLAGS to $(installed_ldflags).
# Without -fno-lto, each program that links libinternal.la would optimise the library once more.
AM_LDFLAGS = -no-install $(if $(LTO_CFLAGS),-fno-lto)
installed_ldflags = -Wl,-rpath,'$$ORIGIN/$(BIN_TO_LIB)'
LDADD = libbrio.la

library_sources =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
EXTRA_PROGRAMS =
noinst_LTLIBRARIES = libinternal.la
check_LTLIBRARIES =
check_SCRIPTS =
check_DATA =
noinst_DATA =
man_MANS =
dist_man_MANS =
BUILT_SOURCES =
TESTS =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy .github .gitignore README.md docs scripts test/launch

# The library with every name visible, for unit tests and tools.
libinternal_la_SOURCES = $(library_sources)
libinternal_la_CFLAGS = $(strict_cflags) -fno-semantic-interposition $(LTO_CFLAGS) $(STACK_CFLAGS)
libinternal_la_LDFLAGS =
libinternal_la_LIBADD = $(QUEUE_LIBS)

TEST_EXTENSIONS = .sh
AM_TESTS_ENVIRONMENT = . '$(abs_top_builddir)/test/environment';

# Automake's summary only counts the skipped tests, and knows nothing of skipped cases.
check-local: check-TESTS
	@$(srcdir)/scripts/list-skips $(TEST_LOGS)

# Without Check, say so before the compiler stumbles over its header.
if !HAVE_CHECK
check_needs = missing-check
endif
.PHONY: missing-check
missing-check:
	@echo 'make check needs Check: install the packages check and pkg-config, and configure again.' >&2
	@exit 1
$(filter check recheck,$(MAKECMDGOALS)) check-programs: $(check_needs)

# All that the tests need, without running them.
.PHONY: check-programs
check-programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_LTLIBRARIES) $(check_SCRIPTS) $(check_DATA)

AM_DISTCHECK_CONFIGURE_FLAGS = MPICC='$(MPICC)' MPIEXEC='$(MPIEXEC)'

include packaging/local.mk
include packaging/packages.mk
include adio/base/local.mk
include adio/runtime/local.mk
include adio/layout/local.mk
include adio/device/local.mk
include adio/datarep/local.mk
include adio/queue/local.mk
include adio/hints/local.mk
include adio/report/local.mk
include adio/drivers/local.mk
include adio/storage/local.mk
include adio/cache/local.mk
include adio/comm/local.mk
include adio/lock/local.mk
include adio/independent/local.mk
include adio/collective/local.mk
include adio/progress/local.mk
include adio/file/local.mk
include mpi-io/local.mk
include mpi-io/mpi_library/fortran.mk
include tools/local.mk
include tools/bench/local.mk
include tools/compare/local.mk
include tools/conform/local.mk
include tools/report/local.mk
include examples/local.mk
include examples/driver/local.mk
include bench/local.mk
include simulation/local.mk
include test/unit/local.mk
include test/hints/local.mk
include test/mpi/local.mk
include test/gpu/local.mk
include test/report/local.mk
include test/drivers/local.mk
include test/cache/local.mk
include test/collective/local.mk
include test/clients/local.mk
include test/faults/local.mk
include test/edges/local.mk
include test/fuzz/local.mk
include test/install/local.mk
include test/measure/local.mk
include test/release/local.mk
include test/testbeds/local.mk
include test/scripts/local.mk
