/* json.h - write JSON. A key is NULL in an array, and otherwise needs no escaping. */
#ifndef ADIO_REPORT_JSON_H
#define ADIO_REPORT_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct json {
    FILE *out;
    bool has_member; /* the next member needs a comma */
};

void json_begin(struct json *json, const char *key, char bracket);
void json_end(struct json *json, char bracket);
void json_add_number(struct json *json, const char *key, uint64_t value);
void json_add_boolean(struct json *json, const char *key, bool value);
void json_add_string(struct json *json, const char *key, const char *text);

/* Prints `text` quoted, with no key. Escapes control characters, so it is safe for a terminal. */
void json_print_string(FILE *out, const char *text);

#endif
