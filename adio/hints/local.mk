# Hints.

library_sources += \
	adio/hints/config_list.c \
	adio/hints/hints.c \
	adio/hints/hints.h \
	adio/hints/parse.c \
	adio/hints/patterns.c \
	adio/hints/reported.c \
	adio/hints/reported.h \
	adio/hints/site.c \
	adio/hints/site_defaults.c \
	adio/hints/site_defaults.h \
	adio/hints/table.c \
	adio/hints/table.h \
	adio/hints/value.c

noinst_PROGRAMS += tools/hints-page
tools_hints_page_SOURCES = tools/hints_page.c tools/hints_manual.c
tools_hints_page_LDADD = libinternal.la

# A cross build cannot run the program that makes the page.
if !CROSS_COMPILING
man_MANS += brio-hints.7
endif
CLEANFILES += brio-hints.7
brio-hints.7: tools/hints-page$(EXEEXT)
	$(AM_V_GEN)tools/hints-page$(EXEEXT) man >$@.new && mv $@.new $@

.PHONY: update-hints-page
update-hints-page: tools/hints-page$(EXEEXT)
	tools/hints-page$(EXEEXT) markdown >'$(top_srcdir)/docs/hints.md'
