# brio-bench. Its workloads are those of bench/.

bin_PROGRAMS += tools/bench/brio-bench
tools_bench_brio_bench_SOURCES = \
	adio/report/json.c \
	tools/bench/main.c \
	tools/bench/options.c \
	tools/bench/results.c \
	tools/bench/session.h \
	tools/bench/supervisor.c \
	$(bench_workloads)
tools_bench_brio_bench_CFLAGS = $(strict_cflags)
tools_bench_brio_bench_LDFLAGS = $(installed_ldflags)
tools_bench_brio_bench_LDADD = libbrio.la -lm
dist_man_MANS += tools/bench/brio-bench.1
