/* builtin_summary.h - what brio run --report prints for a job on the MPI's own MPI-IO. */
#ifndef TOOLS_COMPARE_BUILTIN_SUMMARY_H
#define TOOLS_COMPARE_BUILTIN_SUMMARY_H

/* Consumes the measurements in `directory`. Also appends a line to the file in BRIO_REPORT. */
void print_builtin_summary(const char *directory);

#endif
