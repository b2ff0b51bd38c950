/* hints_manual.h - the manual of the hints: for a terminal, as docs/hints.md, or as a man page. */
#ifndef TOOLS_HINTS_MANUAL_H
#define TOOLS_HINTS_MANUAL_H

#include <stdio.h>

enum hints_format { HINTS_TEXT, HINTS_MARKDOWN, HINTS_MAN };
void hints_print_table(FILE *out, enum hints_format format);

#endif
