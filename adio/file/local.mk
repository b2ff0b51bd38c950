# Open, close, sync, resize and the shared pointer.

library_sources += \
	adio/file/delete.c \
	adio/file/file.c \
	adio/file/file.h \
	adio/file/arrival_markers.c \
	adio/file/arrival_markers.h \
	adio/file/collective_flush.c \
	adio/file/collective_flush.h \
	adio/file/commit.c \
	adio/file/commit.h \
	adio/file/flush_points.c \
	adio/file/flush_points.h \
	adio/file/load_hints.c \
	adio/file/load_hints.h \
	adio/file/open.c \
	adio/file/open_peers.c \
	adio/file/open_root.c \
	adio/file/opening.h \
	adio/file/partial_open.c \
	adio/file/record.c \
	adio/file/record.h \
	adio/file/shared_pointer.c \
	adio/file/shared_pointer.h
