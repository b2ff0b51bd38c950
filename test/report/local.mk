# brio report, and brio run --report.

check_PROGRAMS += test/report/programs
test_report_programs_SOURCES = \
	test/report/programs.c \
	test/report/programs.h \
	test/report/programs_calls.c \
	test/report/programs_files.c \
	test/report/programs_hints.c \
	test/report/programs_ranks.c
test_report_programs_LDADD = test/mpi/libharness.la libbrio.la

check_PROGRAMS += test/report/job
test_report_job_LDADD =

TESTS += test/report/checks.sh test/report/run.sh test/report/walk-through.sh
EXTRA_DIST += test/report/checks.sh test/report/run.sh test/report/tool.py \
	test/report/signals.py test/report/walk-through.sh examples/particles.py
