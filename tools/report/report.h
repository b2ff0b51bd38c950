/* report.h - what the brio command calls: brio report, and the summary of brio run --report. */
#ifndef TOOLS_REPORT_H
#define TOOLS_REPORT_H

/* Takes the arguments after "report", ended by NULL, and returns the exit status. */
int command_report(char **arguments);

/* For the option --report. The records are also appended to `file`, unless it is NULL. */
void report_request(const char *file);

/*
 * Call it just before executing the application. After report_request, rank 0 returns from it in a
 * new process. The old one waits, prints the summary, and exits as the application did.
 */
void report_supervise(void);

#endif
