/* hints_file.c - any bytes as a hints file. The reported values must parse back unchanged. */
#include "adio/hints/table.h"
#include "test/fuzz/fuzz.h"

static void set_reparsed(void *reparsed, const char *key, const char *value,
                         enum hint_source source)
{
    REQUIRE(*key && *value && strlen(value) < HINT_VALUE_SIZE);
    if (source != SOURCE_DEFAULT)
        hints_set(reparsed, key, value, SOURCE_FILE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct effective_hints effective = {"file", "generic", "UFS", (int[]){0}, 1, true};
    struct hints hints;
    struct hints reparsed;
    hints_init(&hints);
    hints_init(&reparsed);
    hints_parse(&hints, (const char *)data, size, size % 4 ? SOURCE_FILE : SOURCE_ENVIRONMENT);
    REQUIRE(memchr(hints.ignored, '\0', sizeof hints.ignored) != NULL);
    REQUIRE(!hints.config_list[0] ||
            config_list_count_aggregators(hints.config_list, "host", 4, &(int){0}) >= 0);
    hints_visit(&hints, &effective, set_reparsed, &reparsed);
    REQUIRE(reparsed.ignored[0] == '\0');
    for (enum hint hint = 0; hint < HINT_COUNT; hint++) {
        const struct hint_row *row = &hint_rows[hint];
        if (hints.source[hint] == SOURCE_DEFAULT || row->type > HINT_TYPE_OCTAL)
            continue;
        REQUIRE(hints.value[hint] >= row->min && hints.value[hint] <= row->max);
        /* cb_nodes is reported as the actual number of aggregators. */
        REQUIRE(reparsed.value[hint] == hints.value[hint] || hint == HINT_CB_NODES);
    }
    return 0;
}
