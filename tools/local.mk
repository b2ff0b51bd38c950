bin_PROGRAMS += tools/brio
tools_brio_SOURCES = \
	tools/command/command.h \
	tools/command/info.c \
	tools/command/main.c \
	tools/command/preload.c \
	tools/command/program.c \
	tools/command/run.c \
	tools/hints_manual.c \
	tools/hints_manual.h \
	tools/median.h
tools_brio_CFLAGS = $(strict_cflags)
# It calls no MPI, and should not load the library that MPICC links everything with.
tools_brio_LDFLAGS = -Wl,--as-needed
tools_brio_LDADD = libinternal.la -lm

dist_man_MANS += tools/command/brio.1
