# Plain calls, io_uring and libaio.

library_sources += \
	adio/queue/aio.c \
	adio/queue/backend.h \
	adio/queue/interposed.c \
	adio/queue/queue.c \
	adio/queue/queue.h \
	adio/queue/uring.c
