/* unit.c - runs the unit tests of hints, counters and the report. */
#include "test/hints/suites.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char scratch[] = "hints-unit.XXXXXX";
static char found[HINT_VALUE_SIZE];

static void find_value(void *requested_key, const char *key, const char *value,
                       enum hint_source source)
{
    (void)source;
    ck_assert_str_ne(value, "");
    if (strcmp(key, requested_key) == 0)
        snprintf(found, sizeof found, "%s", value);
}

const char *get_reported(const struct hints *hints, const char *key)
{
    found[0] = '\0';
    hints_visit(hints, &(struct effective_hints){0}, find_value, (void *)key);
    return found;
}

const char *write_scratch_file(const char *text, size_t length)
{
    FILE *file = fopen(scratch, "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(text, 1, length, file), length);
    ck_assert_int_eq(fclose(file), 0);
    return scratch;
}

int main(void)
{
    int descriptor = mkstemp(scratch);
    if (descriptor < 0 || close(descriptor))
        return 99;
    Suite *suite = suite_create("hints");
    TCase *cases[] = {setting_tests(), site_tests(), report_tests()};
    for (int i = 0; i < COUNT(cases); i++) {
        tcase_set_timeout(cases[i], 60);
        suite_add_tcase(suite, cases[i]);
    }
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    unlink(scratch);
    return failed != 0;
}
