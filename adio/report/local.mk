# The report.

library_sources += \
	adio/report/append.c \
	adio/report/append.h \
	adio/report/format.c \
	adio/report/json.c \
	adio/report/json.h \
	adio/report/launcher.c \
	adio/report/launcher.h \
	adio/report/process.c \
	adio/report/process.h \
	adio/report/record.c \
	adio/report/report.c \
	adio/report/report.h \
	adio/report/setting.c \
	adio/report/shards.c \
	adio/report/shards.h \
	adio/report/usage.c \
	adio/report/usage.h
