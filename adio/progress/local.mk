# Running transfers, now or later.

library_sources += \
	adio/progress/progress.c \
	adio/progress/progress.h \
	adio/progress/run.c \
	adio/progress/run.h \
	adio/progress/background.c \
	adio/progress/background.h
