/* text.h - format numbers and names for display. */
#ifndef TOOLS_REPORT_TEXT_H
#define TOOLS_REPORT_TEXT_H

#include <stddef.h>
#include <stdio.h>

/* The results are allocated in the arena. */
const char *format_bytes(double bytes);
const char *format_seconds(double seconds);
const char *format_number(double number);
const char *format_count(double count, const char *noun); /* "1 rank", "1,024 ranks" */
const char *format_percent(double part, double whole);
const char *format_date(double unix_seconds);

/* The text with its control characters escaped, so that a terminal does not interpret them. */
const char *escape_controls(const char *text);

/* The same, with its middle cut out if it has more than `width` characters. */
const char *abbreviate(const char *text, size_t width);

/* Prints printable text as the content of an element or an attribute of HTML. */
void print_html(FILE *out, const char *text);

#endif
