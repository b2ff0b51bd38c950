# brio report, and the summary of brio run --report.

tools_brio_SOURCES += \
	tools/report/arena.c \
	tools/report/arena.h \
	tools/report/exit_summary.h \
	tools/report/html.c \
	tools/report/html.h \
	tools/report/report.h \
	tools/report/supervise.c \
	tools/report/text.c \
	tools/report/text.h

if HAVE_JANSSON
tools_brio_SOURCES += \
	tools/report/advice.c \
	tools/report/advice.h \
	tools/report/bar_charts.c \
	tools/report/check.h \
	tools/report/checks_calls.c \
	tools/report/checks_files.c \
	tools/report/checks_hints.c \
	tools/report/checks_ranks.c \
	tools/report/command.c \
	tools/report/exit_summary.c \
	tools/report/heat_maps.c \
	tools/report/job.c \
	tools/report/job.h \
	tools/report/overview.c \
	tools/report/overview.h \
	tools/report/page.c \
	tools/report/page.h \
	tools/report/plots.h \
	tools/report/reader.c \
	tools/report/reader.h \
	tools/report/record.c \
	tools/report/record.h \
	tools/report/summary.c \
	tools/report/summary.h \
	tools/report/unclosed.c \
	tools/report/unclosed.h
tools_brio_LDADD += -ljansson
else
tools_brio_SOURCES += tools/report/without_jansson.c
endif
