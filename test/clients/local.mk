# Third-party libraries on Brio. Each script compiles its client, or skips if this MPI has none.

client_tests = test/clients/cxx.sh test/clients/examples.sh test/clients/fortran.sh \
    test/clients/hdf5.sh test/clients/pnetcdf.sh test/clients/python.sh test/clients/spawn.sh
TESTS += $(client_tests)
EXTRA_DIST += $(client_tests) test/clients/common.sh test/clients/fortran.F90 \
    test/clients/hdf5.c test/clients/pnetcdf.c test/clients/python_clients.py \
    test/clients/cxx.cpp test/clients/large_count.f90 test/clients/spawn.c \
    test/clients/mpi4py_calls.py
