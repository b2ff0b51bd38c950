# The locks of atomic mode and of the shared pointer.

library_sources += \
	adio/lock/backend.h \
	adio/lock/choose.c \
	adio/lock/filesystem.c \
	adio/lock/interval_tree.c \
	adio/lock/interval_tree.h \
	adio/lock/lease.c \
	adio/lock/lease.h \
	adio/lock/lock.c \
	adio/lock/lock.h \
	adio/lock/manager.c \
	adio/lock/manager.h \
	adio/lock/protocol.c \
	adio/lock/protocol.h \
	adio/lock/shared_memory.c \
	adio/lock/table.c \
	adio/lock/table.h \
	adio/lock/turnstile.c \
	adio/lock/value.c \
	adio/lock/value_file.c \
	adio/lock/writers.c \
	adio/lock/writers.h
