# Write-behind and read-ahead.

library_sources += \
	adio/cache/access.c \
	adio/cache/attach.c \
	adio/cache/burst.c \
	adio/cache/cache.h \
	adio/cache/dirty_extents.c \
	adio/cache/dirty_extents.h \
	adio/cache/dirty_list.c \
	adio/cache/emergency_flush.c \
	adio/cache/fatal_signals.c \
	adio/cache/file_cache.h \
	adio/cache/flush.c \
	adio/cache/flush_task.c \
	adio/cache/libc_events.c \
	adio/cache/read_ahead.c \
	adio/cache/read_ahead.h
