# brio compare, and the summary of brio run --report on the MPI's own MPI-IO.

tools_brio_SOURCES += \
	tools/compare/builtin_summary.c \
	tools/compare/builtin_summary.h \
	tools/compare/command.c \
	tools/compare/comparison.c \
	tools/compare/comparison.h \
	tools/compare/job.c \
	tools/compare/job.h \
	tools/compare/measurement.c \
	tools/compare/measurement.h \
	tools/compare/outputs.c \
	tools/compare/outputs.h \
	tools/compare/page.c
