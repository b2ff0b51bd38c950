# Data representations.

library_sources += \
    adio/datarep/converter.c adio/datarep/converter.h \
    adio/datarep/element.c adio/datarep/element.h \
    adio/datarep/signature.c adio/datarep/signature.h \
    adio/datarep/stream.c adio/datarep/stream.h \
    mpi-io/datarep.c mpi-io/datarep.h
