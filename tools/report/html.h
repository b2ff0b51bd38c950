/* html.h - what the pages of brio report and brio compare share. All text is escaped. */
#ifndef TOOLS_REPORT_HTML_H
#define TOOLS_REPORT_HTML_H

#include <stdio.h>

/* Prints the head with the style sheet, and begins the body with `title`. */
void print_page_start(FILE *out, const char *title);

/* `class` may be NULL. */
void print_element(FILE *out, const char *tag, const char *class, const char *text);

#endif
