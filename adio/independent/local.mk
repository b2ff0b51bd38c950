# One rank moves its state data.

library_sources += \
	adio/independent/coalesce.c \
	adio/independent/coalesce.h \
	adio/independent/fast_path.c \
	adio/independent/fast_path.h \
	adio/independent/independent.c \
	adio/independent/transfer.c \
	adio/independent/transfer.h
