library_sources += \
	mpi-io/mpi_library/cxx.c \
	mpi-io/mpi_library/cxx.h \
	mpi-io/mpi_library/fortran.c \
	mpi-io/mpi_library/fortran_large_count.c \
	mpi-io/mpi_library/spawn.c
