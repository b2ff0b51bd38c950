# The service thread, its timers, and the pool of workers.

library_sources += \
	adio/runtime/task.c \
	adio/runtime/task.h \
	adio/runtime/termination.c \
	adio/runtime/termination.h
