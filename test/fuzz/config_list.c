/* config_list.c - any text as cb_config_list. Whether it is valid must not depend on the host. */
#include "adio/hints/hints.h"
#include "test/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const hosts[] = {"node1", "Node1", "n", ""};
    enum { RANKS = 6 };
    char *list = copy_to_string(data, size);
    int counts[4];
    for (int i = 0; i < 4; i++) {
        int item;
        counts[i] = config_list_count_aggregators(list, hosts[i], RANKS, &item);
        REQUIRE(counts[i] >= -1 && counts[i] <= RANKS && (counts[i] < 0) == (counts[0] < 0));
        REQUIRE(counts[i] <= 0 || (item >= 0 && (size_t)item < size));
    }
    REQUIRE(counts[0] == counts[1]);
    free(list);
    return 0;
}
