# brio-conform. Its checks are also the main functional tests of the library.

# How a check is run and judged. The testbeds' test programs use this too.
noinst_LTLIBRARIES += tools/conform/libcheck.la tools/conform/libconform.la
tools_conform_libcheck_la_CFLAGS = $(strict_cflags)
tools_conform_libcheck_la_LDFLAGS =
tools_conform_libcheck_la_SOURCES = \
	tools/conform/check.c tools/conform/check.h \
	tools/conform/expect.c tools/conform/expect.h \
	tools/conform/job.c tools/conform/job.h \
	tools/conform/scratch.c tools/conform/scratch.h

tools_conform_libconform_la_CFLAGS = $(strict_cflags)
tools_conform_libconform_la_LDFLAGS =
tools_conform_libconform_la_LIBADD = tools/conform/libcheck.la $(QUEUE_LIBS)
tools_conform_libconform_la_SOURCES = \
	tools/conform/builtin.c tools/conform/builtin.h \
	tools/conform/calls.c tools/conform/calls.h \
	tools/conform/export.c tools/conform/export.h \
	tools/conform/forms.c tools/conform/forms.h \
	tools/conform/options.c tools/conform/options.h \
	tools/conform/posix_files.c tools/conform/posix_files.h \
	tools/conform/report.c tools/conform/report.h \
	tools/conform/results.c tools/conform/results.h \
	tools/conform/target.c tools/conform/target.h \
	tools/conform/access_test.c tools/conform/access_test.h \
	tools/conform/assessment.c tools/conform/assessment.h \
	tools/conform/watchdog.c tools/conform/watchdog.h \
	tools/conform/workdir.c tools/conform/workdir.h \
	tools/conform/checks/access.c \
	tools/conform/checks/consistency.c \
	tools/conform/checks/datarep.c \
	tools/conform/checks/driver.c \
	tools/conform/checks/error.c \
	tools/conform/checks/file.c \
	tools/conform/checks/filesystem.c \
	tools/conform/checks/pointer.c \
	tools/conform/checks/request.c \
	tools/conform/checks/thread.c \
	tools/conform/checks/view.c \
	tools/conform/checks/visibility.c \
	tools/conform/checks/common.h tools/conform/checks/suites.h

bin_PROGRAMS += tools/conform/brio-conform
tools_conform_brio_conform_SOURCES = tools/conform/main.c
tools_conform_brio_conform_CFLAGS = $(strict_cflags)
tools_conform_brio_conform_LDFLAGS = $(installed_ldflags)
tools_conform_brio_conform_LDADD = tools/conform/libconform.la libbrio.la
dist_man_MANS += tools/conform/brio-conform.1

check_PROGRAMS += tools/conform/tests/with_faults
tools_conform_tests_with_faults_SOURCES = tools/conform/main.c tools/conform/tests/inject_faults.c
tools_conform_tests_with_faults_LDADD = $(tools_conform_brio_conform_LDADD)

conform_tests = tools/conform/tests/suite.sh tools/conform/tests/usage.sh \
	tools/conform/tests/failures.sh
TESTS += $(conform_tests)
EXTRA_DIST += $(conform_tests) tools/conform/tests/common.sh
