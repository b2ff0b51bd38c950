/* assessment.h - summarise the results: what is safe, what is not, and how to fix it. */
#ifndef CONFORM_ASSESSMENT_H
#define CONFORM_ASSESSMENT_H

#include <stdio.h>

void print_assessment(FILE *out);

#endif
