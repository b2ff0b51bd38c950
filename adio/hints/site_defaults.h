/*
 * site_defaults.h - brio.conf: a site's default hints, in sections for a path prefix or a
 * filesystem type. docs/administration.md describes the file.
 */
#ifndef ADIO_HINTS_SITE_DEFAULTS_H
#define ADIO_HINTS_SITE_DEFAULTS_H

#include "adio/hints/hints.h"

enum section_kind { SECTION_GLOBAL, SECTION_FILESYSTEM, SECTION_PATH };

struct site_section {
    struct site_section *next;
    enum section_kind kind;
    int line_number;
    bool is_resolved; /* for SECTION_PATH: `name` exists, and has no symbolic links */
    struct hints hints;
    int hint_line_numbers[HINT_COUNT]; /* 0 for a hint that the section does not set */
    char name[];                       /* a path without a trailing slash, or a lowercase type */
};

struct site_defaults {
    int errnum;                    /* why the file could not be read, or 0 */
    struct site_section *sections; /* the most specific first */
};

/* BRIO_CONFIG, or else brio.conf in the configured sysconfdir. */
const char *site_defaults_get_path(void);

/* Receives each line that has no effect because it is invalid. */
typedef void invalid_line_handler(int line_number, const char *cause, const char *text);

/*
 * Reads the file once in a process, since the paths of its sections may be on any server. Only that
 * call uses `handler`, which may be NULL. Returns NULL if out of memory.
 */
const struct site_defaults *site_defaults_load(invalid_line_handler *handler);

/* Whether `section`, a SECTION_PATH, is `resolved_path` or one of its parent directories. */
bool site_section_contains(const struct site_section *section, const char *resolved_path);

#endif
