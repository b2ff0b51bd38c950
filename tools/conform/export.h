/* export.h - the results as JSON and as JUnit XML. */
#ifndef CONFORM_EXPORT_H
#define CONFORM_EXPORT_H

#include <stdio.h>

void export_json(FILE *out, const char *assessment);
void export_junit(FILE *out, const char *assessment);

#endif
