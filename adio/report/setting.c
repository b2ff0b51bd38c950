/* setting.c - parse BRIO_REPORT. Not in report.c, whose destructor `brio` must not link. */
#include "adio/hints/table.h"
#include "adio/report/report.h"
#include <stdlib.h>
#include <string.h>

/* The variable holds a boolean, in the syntax of a hint, or else a file name. */
static bool parse_boolean(int64_t *result)
{
    const char *value = getenv("BRIO_REPORT");
    *result = false;
    return !value || !*value ||
           hint_value_parse(&hint_rows[HINT_TIMING], value, strlen(value), result);
}

bool report_is_enabled(void)
{
    int64_t is_enabled;
    return !parse_boolean(&is_enabled) || is_enabled;
}

const char *report_get_path(void)
{
    return parse_boolean(&(int64_t){0}) ? NULL : getenv("BRIO_REPORT");
}
