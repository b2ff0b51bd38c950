# libFuzzer targets for the parsers that Brio has of its own. `make fuzz` needs clang.

FUZZ_CC = clang
FUZZ_SECONDS = 15

fuzz_targets = test/fuzz/hints_file test/fuzz/config_list test/fuzz/file_name test/fuzz/message
EXTRA_DIST += $(fuzz_targets:=.c) test/fuzz/fuzz.h test/fuzz/words.dict
CLEANFILES += $(fuzz_targets) $(fuzz_objects)

# These are compiled again with instrumentation. The rest comes from the ordinary build.
fuzz_sources = $(filter adio/hints/%.c adio/drivers/choose.c \
	adio/collective/message.c adio/layout/%.c,$(library_sources))
fuzz_objects = $(fuzz_sources:.c=.fuzz.o)
fuzz_compile = MPICH_CC=$(FUZZ_CC) OMPI_CC=$(FUZZ_CC) $(CC) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) \
	-std=gnu11 -pthread -g -O1 -fno-sanitize-recover=all -fsanitize=address,undefined

%.fuzz.o: %.c libinternal.la
	$(AM_V_CC)$(fuzz_compile) -fsanitize=fuzzer-no-link -c -o $@ $<

$(fuzz_targets): %: %.c test/fuzz/fuzz.h $(fuzz_objects)
	@$(MKDIR_P) test/fuzz
	$(AM_V_CCLD)$(fuzz_compile) -fsanitize=fuzzer -o $@ $< $(fuzz_objects) .libs/libinternal.a \
		$(QUEUE_LIBS)

# Each target's corpus stays in the build directory, so a later run goes on from it.
.PHONY: fuzz
fuzz: $(fuzz_targets)
	@for target in $(fuzz_targets); do \
	    $(MKDIR_P) $$target.corpus && \
	    $$target -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=$$target- \
	        -dict='$(srcdir)/test/fuzz/words.dict' $$target.corpus >$$target.log 2>&1 || \
	        { tail -n 60 $$target.log; exit 1; }; \
	    echo "$$target: $$(tail -n 1 $$target.log)"; \
	done
