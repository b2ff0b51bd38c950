# The libraries as they are installed.

include_HEADERS = include/brio.h
pkgconfigdir = $(libdir)/pkgconfig
nodist_pkgconfig_DATA = packaging/brio.pc
EXTRA_DIST += packaging/keep.c packaging/libbrio.ld packaging/libbrio.map packaging/symbols.txt \
	packaging/conda packaging/spack mpi-io/mpi_library/selector/archive.h

cmakedir = $(libdir)/cmake/Brio
nodist_cmake_DATA = packaging/cmake/BrioConfig.cmake packaging/cmake/BrioConfigVersion.cmake

# A module's file is named for its version.
modules = brio brio-preload
moduledir = $(datadir)/modulefiles
.PHONY: install-modules uninstall-modules
install-data-local: install-modules
install-modules: $(addprefix packaging/modules/,$(modules))
	for name in $(modules); do $(MKDIR_P) '$(DESTDIR)$(moduledir)'/$$name && $(INSTALL_DATA) \
		packaging/modules/$$name '$(DESTDIR)$(moduledir)'/$$name/$(VERSION) || exit; done
uninstall-local: uninstall-modules
uninstall-modules:
	for name in $(modules); do rm -f '$(DESTDIR)$(moduledir)'/$$name/$(VERSION); done

# libbrio.so.1 is the same for every MPI: see mpi-io/mpi_library/selector/selector.h.
lib_LTLIBRARIES = libbrio.la
libbrio_la_SOURCES = \
	mpi-io/mpi_library/selector/bind.c \
	mpi-io/mpi_library/selector/builds.c \
	mpi-io/mpi_library/selector/dispatch.c \
	mpi-io/mpi_library/selector/entries.h \
	mpi-io/mpi_library/selector/entry.h \
	mpi-io/mpi_library/selector/exports.c \
	mpi-io/mpi_library/selector/libc_calls.h \
	mpi-io/mpi_library/selector/libc_wrappers.c \
	mpi-io/mpi_library/selector/measure.c \
	mpi-io/mpi_library/selector/measure.h \
	mpi-io/mpi_library/selector/measure_write.c \
	mpi-io/mpi_library/selector/objects.c \
	mpi-io/mpi_library/selector/profiler.c \
	mpi-io/mpi_library/selector/sanitizer.c \
	mpi-io/mpi_library/selector/selector.h
nodist_libbrio_la_SOURCES = packaging/entries.c
libbrio_la_CFLAGS = $(strict_cflags)
# nodelete: MPI keeps pointers to Brio's callbacks, so dlclose must not unmap it.
# as-needed: drops the MPI library that the compiler wrapper adds.
libbrio_la_LDFLAGS = -version-info 1:0:0 -Wl,-z,nodelete -Wl,--as-needed \
	-Wl,--version-script=packaging/selector.map
EXTRA_libbrio_la_DEPENDENCIES = packaging/selector.map $(core)

# The selector and the archive also export the C library's functions that they wrap.
CLEANFILES += packaging/selector.map
packaging/selector.map: packaging/libbrio.map mpi-io/mpi_library/selector/libc_calls.h config.status \
		packaging/local.mk
	$(AM_V_GEN){ sed '/^local:/,$$d' $(srcdir)/packaging/libbrio.map && \
		echo '__asan_default_options;' && $(CC) -E -P '-DLIBC_CALL(event,name)=name;' '-DLIBC_EXEC_LIST(name)=name;' \
			$(srcdir)/mpi-io/mpi_library/selector/libc_calls.h | xargs -n 1 && \
		sed -n '/^local:/,$$p' $(srcdir)/packaging/libbrio.map; } >$@

# The names of every build, whatever this MPI has, less those that the selector defines itself.
CLEANFILES += packaging/entries.c
symbol_tables = $(shell sed -n 's/^.include "\(.*\)"/\1/p' $(srcdir)/packaging/symbols.txt)
packaging/entries.c: packaging/symbols.txt $(symbol_tables) config.status packaging/local.mk
	$(AM_V_GEN)cat $(addprefix $(srcdir)/,packaging/symbols.txt $(symbol_tables)) | \
		grep -Ev '^#(if|endif|include)' | $(CC) -E -P -x c - >$@.names
	$(AM_V_at){ echo '#define ENTRIES(X) \'; \
		xargs -n 1 <$@.names | sort -u | grep -vxE 'brio_(version|last_error|next_definition)' | \
			sed 's/.*/X(&) \\/'; \
		printf '\n#include "mpi-io/mpi_library/selector/entries.h"\n'; \
		printf 'const char %s_builds[] = "%s";\n' installed '$(pkglibdir)' \
			uninstalled '$(abs_builddir)/.libs/brio'; } >$@
	$(AM_V_at)rm $@.names

# This MPI's build, which lies in the same place relative to libbrio.so.1 before and after it is
# installed. Not made by libtool, which would link it with the MPI library.
core = .libs/brio/$(MPI_BUILD)/libbrio-core.so
$(core): libinternal.la packaging/libbrio.map
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(LINK_WITHOUT_MPI) -shared $(libinternal_la_CFLAGS) $(CFLAGS) \
		$(LDFLAGS) -Wl,-soname,$(@F) -Wl,--version-script=$(srcdir)/packaging/libbrio.map \
		-o $@.new \
		-Wl,--whole-archive .libs/libinternal.a -Wl,--no-whole-archive \
		$(libinternal_la_LIBADD) $(LIBS) && mv $@.new $@

# The "exec" in the names of these directories makes their files part of install-exec.
execbuilddir = $(pkglibdir)/$(MPI_BUILD)
nodist_execbuild_DATA = $(core)

# Automake refuses lib_DATA.
execlibdir = $(libdir)
nodist_execlib_DATA = packaging/libbrio-keep.o
CLEANFILES += packaging/libbrio-keep.o

# This goes into other people's programs, so without CFLAGS' instrumentation.
packaging/libbrio-keep.o: packaging/keep.c
	$(AM_V_CC)$(CC) $(CPPFLAGS) $(strict_cflags) -fPIC $(filter -m% -fcf-protection%,$(CFLAGS)) \
		-c -o $@ $(srcdir)/packaging/keep.c

# The archive is one object with only the exported names global. So Brio's inner names cannot
# clash with a program's, and a program gets all of Brio or none, never some calls from the host.
# The compiler's intermediate code is dropped, since in it those names would still be global.
if BUILD_STATIC
nodist_execlib_DATA += packaging/libbrio.a
nodist_execbuild_DATA += packaging/libbrio.a
CLEANFILES += packaging/libbrio.a packaging/libbrio.o packaging/libc_wrappers.o \
	packaging/archive.c packaging/archive.o packaging/archive.names packaging/archived.o

# Its MPI functions are renamed, and entries take their names: see selector/archive.h.
selector_sources = $(srcdir)/mpi-io/mpi_library/selector
packaging/libbrio.a: libinternal.la packaging/selector.map packaging/symbols.txt \
		$(addprefix $(selector_sources)/,libc_wrappers.c archive.h entries.h entry.h)
	$(AM_V_GEN)$(COMPILE) -fPIC -c -o packaging/libc_wrappers.o $(selector_sources)/libc_wrappers.c
	$(AM_V_at)$(LD) -r -o packaging/archived.o --whole-archive .libs/libinternal.a
	$(AM_V_at)$(OBJCOPY) -R '.gnu.lto_*' -R '.gnu.debuglto_*' packaging/archived.o
	$(AM_V_at)$(NM) --defined-only --extern-only packaging/archived.o | \
		grep -E ' (P?MPI[XI]?_|ompi_cxx_|p?mpir?_(file|register)_)' >packaging/archive.names || :
	$(AM_V_at)$(OBJCOPY) packaging/archived.o \
		$$(awk '{ print "--redefine-sym", $$3 "=archived_" $$3 }' packaging/archive.names)
	$(AM_V_at)awk 'BEGIN { print "#define ENTRIES(X) \\" } { print "X(" $$3 ") \\" } \
		END { print "\n#include \"mpi-io/mpi_library/selector/archive.h\"" }' \
		packaging/archive.names >packaging/archive.c
	$(AM_V_at)$(COMPILE) -fPIC -fno-lto -c -o packaging/archive.o packaging/archive.c
	$(AM_V_at)$(LD) -r -o packaging/libbrio.o packaging/libc_wrappers.o packaging/archive.o \
		packaging/archived.o
	$(AM_V_at)set -f; $(OBJCOPY) --wildcard -R '.gnu.lto_*' -R '.gnu.debuglto_*' packaging/libbrio.o \
		$$(awk '$$2 == "W" { print "-W", $$3 }' packaging/archive.names) \
		$$(sed -n 's/^ *\([A-Za-z_][A-Za-z_0-9]*\**\);/-G \1/p' packaging/selector.map)
	@$(NM) packaging/libbrio.o | grep -q ' T PMPI_File_open$$' || { \
		echo 'libbrio.a would be empty: end CFLAGS with -ffat-lto-objects, or pass --disable-static.' >&2; \
		exit 1; }
	$(AM_V_at)rm -f $@ && $(AR) crs $@ packaging/libbrio.o
endif

# libtool's link libbrio.so gives way to the linker script, and its .la file is of no use.
# A build for another MPI replaces the MPI programs, so this one's are also kept under longer names.
mpi_programs = $$(printf '%s\n' brio-bench brio-conform | sed '$(transform)')
install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)/libbrio.so' '$(DESTDIR)$(libdir)/libbrio.la'
	$(INSTALL_DATA) $(srcdir)/packaging/libbrio.ld '$(DESTDIR)$(libdir)/libbrio.so'
	cd '$(DESTDIR)$(bindir)' && for name in $(mpi_programs); do \
		ln -f "$$name" "$$name.$(MPI_BUILD)" || exit; done

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)/libbrio.so' '$(DESTDIR)$(libdir)/libbrio.so.1' \
		'$(DESTDIR)$(libdir)'/libbrio.so.1.*
	for name in $(mpi_programs); do rm -f '$(DESTDIR)$(bindir)'/"$$name.$(MPI_BUILD)"; done
	-rmdir '$(DESTDIR)$(execbuilddir)'
