/* append.h - append lines to a file that other threads, processes and nodes append to. */
#ifndef ADIO_REPORT_APPEND_H
#define ADIO_REPORT_APPEND_H

#include <stdbool.h>
#include <sys/types.h>

enum { LINE_TAIL_BYTES = 64 };

/* The last bytes of an appended line, and their location. */
struct line_tail {
    char *path; /* NULL if there is no line, or if the file is not regular */
    off_t offset;
    char bytes[LINE_TAIL_BYTES];
};

/* Both return an errno value. `flags` are added to those of open(2). `tail` may be NULL. */
int write_string(int fd, const char *text);
int append_line(const char *path, int flags, const char *line, struct line_tail *tail);

/*
 * Overwrites the end of the line with `suffix`, unless the file has changed there. Returns false
 * if an append is in progress, which a signal handler that calls exit may have interrupted.
 */
bool append_replace_suffix(struct line_tail *tail, const char *suffix);

#endif
