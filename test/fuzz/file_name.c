/* file_name.c - any text as a file's name. It loses at most one known prefix, and gets a driver. */
#include "adio/drivers/choose.h"
#include "test/fuzz/fuzz.h"
#include <stdbool.h>
#include <strings.h>

static bool is_known(const char *prefix, size_t length)
{
    static const char *const known[] = {
        "ufs:",  "nfs:",    "xfs:", "pvfs2:",   "gpfs:",   "panfs:", "lustre:",
        "daos:", "testfs:", "ime:", "quobyte:", "beegfs:", "ceph:"};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strlen(known[i]) == length && strncasecmp(prefix, known[i], length) == 0)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *name = copy_to_string(data, size);
    struct driver_names names;
    const char *rest = strip_prefix(name, &names);
    bool prefix = names.prefix[0];
    REQUIRE(prefix ? is_known(name, (size_t)(rest - name)) : rest == name);

    struct filesystem filesystem = {0};
    memcpy(&filesystem.magic, data,
           size < sizeof filesystem.magic ? size : sizeof filesystem.magic);
    const char *const hints[] = {"", "generic", "nfs", "failsafe", "lustre", "beegfs", "ceph"};
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        struct error error = {0};
        memcpy(names.hint, hints[i], strlen(hints[i]) + 1);
        struct choice choice = choose_driver(&names, &filesystem, size % 2, &error);
        REQUIRE(!error.class && choice.driver && choice.reason && choice.romio_type[0]);
        REQUIRE(choice.overridden == (prefix || i > 0));
    }
    free(name);
    return 0;
}
