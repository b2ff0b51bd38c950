# The front end.

library_sources += \
	mpi-io/access.c \
	mpi-io/access.h \
	mpi-io/access_calls.c \
	mpi-io/checks.h \
	mpi-io/completion.c \
	mpi-io/errhandler.c \
	mpi-io/errhandler.h \
	mpi-io/finalize.c \
	mpi-io/handle.c \
	mpi-io/handle.h \
	mpi-io/mpi_library/mpi_library.c \
	mpi-io/mpi_library/mpi_library.h \
	mpi-io/info.c \
	mpi-io/info.h \
	mpi-io/interoperability.c \
	mpi-io/last_error.c \
	mpi-io/last_error.h \
	mpi-io/manipulation.c \
	mpi-io/manipulation.h \
	mpi-io/position.c \
	mpi-io/request.c \
	mpi-io/request.h \
	mpi-io/view.c \
	mpi-io/intercept.c \
	mpi-io/intercept.h \
	mpi-io/intercepted_calls.h \
	mpi-io/view.h
