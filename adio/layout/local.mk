# Layouts, and the decoder that makes them from MPI datatypes.

library_sources += \
    adio/layout/build.c adio/layout/build.h \
    adio/layout/copy.c \
    adio/layout/coverage.c adio/layout/coverage.h \
    adio/layout/kernels.c adio/layout/kernels.h \
    adio/layout/layout.h adio/layout/node.h adio/layout/runs.h \
    adio/layout/tiling.c \
    adio/layout/walk.c adio/layout/walk.h \
    mpi-io/datatype.c mpi-io/datatype.h \
    mpi-io/datatype_cache.c mpi-io/datatype_cache.h \
    mpi-io/datatype_decode.c mpi-io/datatype_decode.h \
    mpi-io/datatype_typemap.c mpi-io/datatype_typemap.h \
    mpi-io/datatype_predefined.c mpi-io/datatype_predefined.h \
    mpi-io/mpi_library/types.c mpi-io/mpi_library/types.h
