# BRIO_DISABLE, brio compare and brio-bench, as they are installed.

measure_tests = test/measure/bench.sh test/measure/compare.sh test/measure/disable.sh
TESTS += $(measure_tests)
EXTRA_DIST += $(measure_tests) test/measure/common.sh test/measure/faults.c \
	test/measure/slow_flush.c

check_PROGRAMS += test/measure/app
test_measure_app_LDADD =
