# One rank's open file.

library_sources += \
	adio/storage/cost_model.c \
	adio/storage/cost_model.h \
	adio/storage/deferred_open.c \
	adio/storage/deferred_open.h \
	adio/storage/io_batch.c \
	adio/storage/io_batch.h \
	adio/storage/own_writes.c \
	adio/storage/own_writes.h \
	adio/storage/range_set.c \
	adio/storage/range_set.h \
	adio/storage/shared_error.c \
	adio/storage/shared_error.h \
	adio/storage/list_write.c \
	adio/storage/list_write.h \
	adio/storage/sidecar.c \
	adio/storage/sidecar.h \
	adio/storage/size_limit.c \
	adio/storage/size_limit.h \
	adio/storage/storage.c \
	adio/storage/storage.h \
	adio/storage/version.c \
	adio/storage/version.h \
	adio/storage/visibility.h \
	adio/storage/strided_write.c \
	adio/storage/strided_write.h \
	adio/storage/striping.c \
	adio/storage/striping.h
