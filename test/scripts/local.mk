# Tests of the scripts that CI's result depends on.

script_tests = test/scripts/layers.sh test/scripts/stages.sh
TESTS += $(script_tests)
EXTRA_DIST += $(script_tests)
