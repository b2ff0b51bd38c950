# Errors, counters, buffers, clocks, mutexes and the debug log.

library_sources += \
	adio/base/arithmetic.h \
	adio/base/buffer.c \
	adio/base/buffer.h \
	adio/base/clock.h \
	adio/base/debug.c \
	adio/base/debug.h \
	adio/base/deferred_error.c \
	adio/base/deferred_error.h \
	adio/base/descriptors.c \
	adio/base/descriptors.h \
	adio/base/disable.h \
	adio/base/error.c \
	adio/base/error.h \
	adio/base/hash.h \
	adio/base/launcher_rank.h \
	adio/base/libc_hook.h \
	adio/base/memory_limit.c \
	adio/base/memory_limit.h \
	adio/base/measurement.h \
	adio/base/mutex.h \
	adio/base/poller.c \
	adio/base/poller.h \
	adio/base/profile.c \
	adio/base/profile.h \
	adio/base/signals.h \
	adio/base/stats.c \
	adio/base/stats.h \
	adio/base/step.h \
	adio/base/symbol.c \
	adio/base/symbol.h \
	adio/base/text.h \
	adio/base/unique.c \
	adio/base/unique.h
