/* json.c - write JSON without a library. Only integers, since a locale may print 1.5 as 1,5. */
#include "adio/report/json.h"
#include <inttypes.h>

/* The length of the well-formed UTF-8 character at `cursor`, or 0; see table 3-7 of Unicode. */
static int get_utf8_length(const unsigned char *cursor)
{
    if (cursor[0] < 0x80)
        return 1;
    if (cursor[0] < 0xc2 || cursor[0] > 0xf4 || (cursor[0] == 0xe0 && cursor[1] < 0xa0) ||
        (cursor[0] == 0xed && cursor[1] > 0x9f) || (cursor[0] == 0xf0 && cursor[1] < 0x90) ||
        (cursor[0] == 0xf4 && cursor[1] > 0x8f))
        return 0;
    int length = 2 + (cursor[0] >= 0xe0) + (cursor[0] >= 0xf0);
    for (int i = 1; i < length; i++)
        if ((cursor[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

void json_print_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *cursor = (const unsigned char *)(text ? text : ""); *cursor;) {
        int length = get_utf8_length(cursor);
        if (!length)
            fputs("\\ufffd", out);
        else if (*cursor == '"' || *cursor == '\\')
            fprintf(out, "\\%c", *cursor);
        else if (*cursor < ' ' || *cursor == 0x7f || (*cursor == 0xc2 && cursor[1] < 0xa0))
            fprintf(out, "\\u%04x", cursor[length - 1]);
        else
            fwrite(cursor, 1, (size_t)length, out);
        cursor += length ? length : 1;
    }
    fputc('"', out);
}

static void print_key(struct json *json, const char *key)
{
    if (json->has_member)
        fputc(',', json->out);
    json->has_member = true;
    if (key) {
        fputc('"', json->out);
        fputs(key, json->out);
        fputs("\":", json->out);
    }
}

void json_begin(struct json *json, const char *key, char bracket)
{
    print_key(json, key);
    fputc(bracket, json->out);
    json->has_member = false;
}

void json_end(struct json *json, char bracket)
{
    fputc(bracket, json->out);
    json->has_member = true;
}

void json_add_number(struct json *json, const char *key, uint64_t value)
{
    print_key(json, key);
    if (value < 10) /* true of most bins; fprintf would dominate the record's cost */
        fputc('0' + (int)value, json->out);
    else
        fprintf(json->out, "%" PRIu64, value);
}

void json_add_boolean(struct json *json, const char *key, bool value)
{
    print_key(json, key);
    fputs(value ? "true" : "false", json->out);
}

void json_add_string(struct json *json, const char *key, const char *text)
{
    print_key(json, key);
    json_print_string(json->out, text);
}
