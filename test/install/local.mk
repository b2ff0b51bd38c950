install_tests = \
	test/install/command.sh \
	test/install/configure.sh \
	test/install/files.sh \
	test/install/linking.sh \
	test/install/mixed-ranks.sh \
	test/install/modules.sh \
	test/install/profilers.sh \
	test/install/selector.sh \
	test/install/site-defaults.sh \
	test/install/symbols.sh \
	test/install/weak.sh
TESTS += $(install_tests)
EXTRA_DIST += $(install_tests) \
	test/install/check-slurm \
	test/install/common.sh \
	test/install/consumer \
	test/install/late.c \
	test/install/profiler.c \
	test/install/weak.c

# The tests share one installation under DESTDIR. This file tells them where its parts are.
check_DATA += test/install/installed
CLEANFILES += test/install/installed
install_root = $(abs_builddir)/test/install/root

test/install/installed: $(lib_LTLIBRARIES) $(bin_PROGRAMS) $(nodist_execlib_DATA) $(man_MANS) \
		$(dist_man_MANS) $(include_HEADERS) packaging/brio.pc packaging/libbrio.ld Makefile \
		$(nodist_cmake_DATA) $(addprefix packaging/modules/,$(modules))
	$(AM_V_GEN)rm -rf '$(install_root)' && $(MKDIR_P) test/install
	$(AM_V_at)$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(install_root)' >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	$(AM_V_at)printf "%s='%s'\n" root '$(install_root)' static '$(enable_static)' \
		brio '$(install_root)$(bindir)'/"$$(echo brio | sed '$(transform)')" \
		bindir '$(install_root)$(bindir)' libdir '$(install_root)$(libdir)' \
		includedir '$(install_root)$(includedir)' mandir '$(install_root)$(mandir)' \
		moduledir '$(install_root)$(moduledir)' >$@
	$(AM_V_at)rm $@.log

.PHONY: check-slurm
check-slurm: test/install/installed test/report/job$(EXEEXT)
	. test/environment && $(srcdir)/test/install/check-slurm

.PHONY: clean-installed
clean-local: clean-installed
clean-installed:
	rm -rf '$(install_root)'
