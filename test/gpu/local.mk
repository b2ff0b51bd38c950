# GPU buffers, with a mock of each runtime. The tests load them by the real libraries' names.

check_LTLIBRARIES += test/gpu/libcuda.la test/gpu/libamdhip64.la test/gpu/libze_loader.la \
	test/gpu/libze_intel_gpu.la test/gpu/old_loader/libze_loader.la
gpu_mock_sources = test/gpu/mock.c test/gpu/mock.h
gpu_mock_ldflags = -module -avoid-version -shared -rpath /nowhere

test_gpu_libcuda_la_SOURCES = $(gpu_mock_sources) test/gpu/mock_cuda.c
test_gpu_libcuda_la_LDFLAGS = $(gpu_mock_ldflags)
test_gpu_libamdhip64_la_SOURCES = $(gpu_mock_sources) test/gpu/mock_hip.c
test_gpu_libamdhip64_la_LDFLAGS = $(gpu_mock_ldflags)
test_gpu_libze_loader_la_SOURCES = $(gpu_mock_sources) test/gpu/mock_level_zero.c
test_gpu_libze_loader_la_LDFLAGS = $(gpu_mock_ldflags)
test_gpu_old_loader_libze_loader_la_SOURCES = $(test_gpu_libze_loader_la_SOURCES)
test_gpu_old_loader_libze_loader_la_CPPFLAGS = $(AM_CPPFLAGS) -DOLD_LOADER
test_gpu_old_loader_libze_loader_la_LDFLAGS = $(gpu_mock_ldflags)
# Only this library's name matters.
test_gpu_libze_intel_gpu_la_SOURCES = $(test_gpu_libze_loader_la_SOURCES)
test_gpu_libze_intel_gpu_la_LDFLAGS = $(gpu_mock_ldflags)

gpu_round_trip_sources = test/gpu/round_trip.c test/gpu/round_trip.h test/mpi/oracle/generate.c \
	test/mpi/oracle/item.c test/mpi/oracle/typemap.c

check_PROGRAMS += test/gpu/buffers test/gpu/hardware
test_gpu_buffers_SOURCES = test/gpu/buffers.c $(gpu_round_trip_sources)
test_gpu_buffers_LDADD = $(harness_libraries)
test_gpu_hardware_SOURCES = test/gpu/hardware.c $(gpu_round_trip_sources) bench/common/gpu_driver.c \
	bench/common/gpu_driver.h
test_gpu_hardware_LDADD = $(harness_libraries)

TESTS += test/gpu/buffers.sh test/gpu/hardware.sh
EXTRA_DIST += test/gpu/arrays.py test/gpu/buffers.sh test/gpu/check-gpu test/gpu/hardware.sh

.PHONY: check-gpu
check-gpu: all test/gpu/hardware
	@$(AM_TESTS_ENVIRONMENT) "$$top_srcdir/test/gpu/check-gpu"
