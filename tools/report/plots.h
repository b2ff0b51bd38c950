/*
 * plots.h - a job's plots, as SVG for a page that has the styles of page.c.
 *
 * Each has a fixed number of cells or bars, so its size does not depend on the job's. No plot needs
 * colour to be read: each series has a panel or a label of its own.
 */
#ifndef TOOLS_REPORT_PLOTS_H
#define TOOLS_REPORT_PLOTS_H

#include "tools/report/job.h"
#include <stdio.h>

/* These two need records with bands. */
void plot_timeline(FILE *out, const struct job *job);
void plot_pattern(FILE *out, const struct job *job, const struct group *group,
                  enum brio_direction direction);

void plot_parts(FILE *out, const struct job *job);
void plot_sizes(FILE *out, const struct totals *totals, enum brio_direction direction);

#endif
