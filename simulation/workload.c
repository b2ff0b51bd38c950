/*
 * workload.c - writes a file, verifies it without Brio, and reads it back, for each scenario.
 *
 * usage: workload [--threads] DECOMPOSITION[,OPTION...]...
 *
 *   block, lattice         one block of a 3-D array of words, or of a 4-D array of 144-byte sites
 *   cyclic, unstructured   extents round-robin; a pseudorandom word of each row
 *
 *   collective (default), nonblocking, independent, ordered
 *                          the calls; nonblocking and independent ones end with MPI_Barrier
 *   bytes=65536, calls=1   of each rank
 *   extent=8               the bytes of an extent of `cyclic`
 *   atomic, overlap        atomic mode; pairs of ranks have the same view
 *   identical              all ranks read what rank 0 wrote
 *   hookless               the MPI library has no progress hook, like MPICH 4
 *   late=MILLISECONDS      every 37th rank starts late
 *   lustre=STRIPES         the Lustre driver, with stripes of 256 KiB
 *   rename                 the file is renamed while it is open
 *   any other KEY=VALUE    a hint
 *
 * --threads selects MPI_THREAD_MULTIPLE. Rank 0 prints a line of KEY=VALUE for each phase:
 *
 *   us                           simulated microseconds until the last rank has finished
 *   messages, message_bytes      Brio's; the MPI library's collectives are timed but not counted
 *   busiest, peers               the maximum of a rank's sent plus received messages, and its peers
 *   io_calls, opens, lock_calls  filesystem calls
 *   revocations                  changes of the node that holds a Lustre target's lock
 *   heap_kib, shared_kib         the maximum of a rank's allocations, and of the shared memory that
 *                                a node has touched in the job so far
 */
#include "brio.h"
#include "simulation/decomposition.h"
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define REQUIRE(condition, format, ...)                                                  \
    do {                                                                                 \
        if (!(condition)) {                                                              \
            (void)fprintf(stderr, "workload: rank %d: " format "\n", rank, __VA_ARGS__); \
            _Exit(1);                                                                    \
        }                                                                                \
    } while (0)
#define CHECK(call) REQUIRE((call) == MPI_SUCCESS, "%s: %s", #call, brio_last_error())

enum { WORD_BYTES = sizeof(uint64_t), LATE_RANK_STRIDE = 37 };

enum scenario_option {
    BYTES,
    EXTENT,
    CALLS,
    LATE,
    LUSTRE,
    ATOMIC,
    OVERLAP,
    IDENTICAL,
    RENAME,
    HOOKLESS,
    OPTION_COUNT
};
static const char *const option_names[] = {"bytes",  "extent",  "calls",     "late",   "lustre",
                                           "atomic", "overlap", "identical", "rename", "hookless"};

enum access { COLLECTIVE, NONBLOCKING, INDEPENDENT, ORDERED, ACCESS_COUNT };
static const char *const access_names[] = {"collective", "nonblocking", "independent", "ordered"};

struct scenario {
    const char *text;
    decompose_function *decompose;
    enum access access;
    int options[OPTION_COUNT];
    MPI_Info info;
    struct decomposition decomposition;
};

static int rank, rank_count;

static int find_name(const char *name, const char *const *names, int name_count)
{
    while (--name_count >= 0 && strcmp(name, names[name_count]) != 0) {
    }
    return name_count;
}

static void parse_option(struct scenario *scenario, char *text)
{
    const char *key = strsep(&text, "=");
    int access = find_name(key, access_names, ACCESS_COUNT);
    int option = find_name(key, option_names, OPTION_COUNT);
    REQUIRE(access >= 0 || option >= 0 || text, "unknown option '%s'", key);
    if (access >= 0)
        scenario->access = (enum access)access;
    else if (option >= 0)
        scenario->options[option] = text ? (int)strtol(text, NULL, 10) : 1;
    else
        MPI_Info_set(scenario->info, key, text);
}

static struct scenario parse_scenario(const char *text)
{
    static const char *const names[] = {"block", "lattice", "cyclic", "unstructured"};
    static decompose_function *const functions[] = {decompose_block, decompose_lattice,
                                                    decompose_cyclic, decompose_unstructured};
    struct scenario scenario = {text, .options = {[BYTES] = 65536, [EXTENT] = 8, [CALLS] = 1}};
    char copy[512], *rest = copy;
    (void)snprintf(copy, sizeof copy, "%s", text);
    int index = find_name(strsep(&rest, ","), names, sizeof names / sizeof *names);
    REQUIRE(index >= 0, "unknown decomposition '%s'", copy);
    scenario.decompose = functions[index];
    MPI_Info_create(&scenario.info);
    while (rest)
        parse_option(&scenario, strsep(&rest, ","));
    const int *options = scenario.options;
    REQUIRE(options[EXTENT] > 0 && options[EXTENT] % WORD_BYTES == 0 && options[BYTES] >= 256 &&
                options[BYTES] % options[EXTENT] == 0 && options[CALLS] > 0,
            "'%s' needs calls > 0, and bytes >= 256 in whole extents of whole words", text);
    return scenario;
}

static int64_t get_maximum(int64_t first, int64_t second)
{
    return first > second ? first : second;
}

static void report_phase(const struct scenario *scenario, const char *phase, MPI_File file)
{
    const struct counts *all_counts = measure_end_phase(file);
    struct counts total = {0}, maximum = {0};
    if (!all_counts)
        return;
    for (const struct counts *counts = all_counts; counts < all_counts + rank_count; counts++) {
        total.sent_messages += counts->sent_messages;
        total.sent_bytes += counts->sent_bytes;
        total.filesystem_calls += counts->filesystem_calls;
        total.opens += counts->opens;
        total.lock_calls += counts->lock_calls;
        total.revocations += counts->revocations;
        maximum.sent_messages =
            get_maximum(maximum.sent_messages, counts->sent_messages + counts->received_messages);
        maximum.elapsed_ns = get_maximum(maximum.elapsed_ns, counts->elapsed_ns);
        maximum.peers = get_maximum(maximum.peers, counts->peers);
        maximum.heap_bytes = get_maximum(maximum.heap_bytes, counts->heap_bytes);
        maximum.shared_bytes = get_maximum(maximum.shared_bytes, counts->shared_bytes);
    }
    printf("%s %s us=%" PRId64 " messages=%" PRId64 " message_bytes=%" PRId64 " busiest=%" PRId64
           " peers=%" PRId64 " io_calls=%" PRId64 " opens=%" PRId64 " lock_calls=%" PRId64
           " revocations=%" PRId64 " heap_kib=%" PRId64 " shared_kib=%" PRId64 "\n",
           scenario->text, phase, maximum.elapsed_ns / 1000, total.sent_messages, total.sent_bytes,
           maximum.sent_messages, maximum.peers, total.filesystem_calls, total.opens,
           total.lock_calls, total.revocations, maximum.heap_bytes / 1024,
           maximum.shared_bytes / 1024);
    (void)fflush(stdout);
}

static void transfer_words(MPI_File file, enum access access, bool is_write, uint64_t *words,
                           int count)
{
    MPI_Request request;
    MPI_Status *status = MPI_STATUS_IGNORE;
    if (access == COLLECTIVE && is_write)
        CHECK(MPI_File_write_all(file, words, count, MPI_UINT64_T, status));
    else if (access == COLLECTIVE)
        CHECK(MPI_File_read_all(file, words, count, MPI_UINT64_T, status));
    else if (access == INDEPENDENT && is_write)
        CHECK(MPI_File_write(file, words, count, MPI_UINT64_T, status));
    else if (access == INDEPENDENT)
        CHECK(MPI_File_read(file, words, count, MPI_UINT64_T, status));
    else if (access == ORDERED && is_write)
        CHECK(MPI_File_write_ordered(file, words, count, MPI_UINT64_T, status));
    else if (access == ORDERED)
        CHECK(MPI_File_read_ordered(file, words, count, MPI_UINT64_T, status));
    else if (is_write)
        CHECK(MPI_File_iwrite_all(file, words, count, MPI_UINT64_T, &request));
    else
        CHECK(MPI_File_iread_all(file, words, count, MPI_UINT64_T, &request));
    if (access == NONBLOCKING)
        CHECK(MPI_Wait(&request, status));
}

static void run_phase(const struct scenario *scenario, bool is_write, uint64_t *words)
{
    const struct decomposition *decomposition = &scenario->decomposition;
    const int *options = scenario->options;
    int call_words = decomposition->word_count / options[CALLS];
    int amode = is_write ? MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY : MPI_MODE_RDONLY;
    MPI_File file;
    REQUIRE(decomposition->word_count % options[CALLS] == 0, "calls=%d does not divide %d words",
            options[CALLS], decomposition->word_count);
    measure_begin_phase(MPI_FILE_NULL);
    CHECK(MPI_File_open(MPI_COMM_WORLD, DATA_FILE_NAME, amode, scenario->info, &file));
    if (is_write)
        report_phase(scenario, "open", file);
    if (scenario->access != ORDERED)
        CHECK(MPI_File_set_view(file, decomposition->displacement, MPI_UINT64_T,
                                decomposition->file_type, "native", MPI_INFO_NULL));
    if (options[ATOMIC])
        CHECK(MPI_File_set_atomicity(file, 1));
    if (options[RENAME] && rank == 0)
        REQUIRE(rename(DATA_FILE_NAME, "renamed") == 0, "cannot rename %s", DATA_FILE_NAME);

    measure_begin_phase(file);
    if (options[LATE] && rank % LATE_RANK_STRIDE == 1)
        (void)nanosleep(&(struct timespec){options[LATE] / 1000, options[LATE] % 1000 * 1000000L},
                        NULL);
    for (int first = 0; first < decomposition->word_count; first += call_words)
        transfer_words(file, scenario->access, is_write, words + first, call_words);
    if (scenario->access == INDEPENDENT ||
        scenario->access == NONBLOCKING) /* flushes what is buffered */
        MPI_Barrier(MPI_COMM_WORLD);
    report_phase(scenario, is_write ? "write" : "read", file);
    if (options[RENAME] && rank == 0)
        REQUIRE(rename("renamed", DATA_FILE_NAME) == 0, "cannot restore %s", DATA_FILE_NAME);
    CHECK(MPI_File_close(&file));
}

static void verify_file(int64_t expected_word_count)
{
    enum { BUFFER_WORDS = 1 << 17 };
    uint64_t *words = measure_allocate(BUFFER_WORDS * sizeof *words), word_count = 0;
    FILE *file = fopen(DATA_FILE_NAME, "re");
    REQUIRE(file, "cannot open %s", DATA_FILE_NAME);
    for (size_t count; (count = fread(words, sizeof *words, BUFFER_WORDS, file)) > 0;)
        for (size_t index = 0; index < count; index++, word_count++)
            REQUIRE(words[index] == word_count + 1, "word %" PRIu64 " of the file is %" PRIu64,
                    word_count, words[index]);
    REQUIRE(word_count == (uint64_t)expected_word_count,
            "the file has %" PRIu64 " words, expected %" PRId64, word_count, expected_word_count);
    (void)fclose(file);
    measure_free(words);
}

static void decompose_file(struct scenario *scenario, int view_index, int view_count,
                           uint64_t *words)
{
    scenario->decomposition =
        (struct decomposition){view_index, view_count, scenario->options[BYTES] / WORD_BYTES,
                               scenario->options[EXTENT] / WORD_BYTES, .words = words};
    scenario->decompose(&scenario->decomposition);
    MPI_Type_commit(&scenario->decomposition.file_type);
}

static void run_scenario(const char *text)
{
    struct scenario scenario = parse_scenario(text);
    struct decomposition *decomposition = &scenario.decomposition;
    size_t size = (size_t)scenario.options[BYTES];
    int sharing_ranks = scenario.options[OVERLAP] ? 2 : 1; /* that have the same view */
    decompose_file(&scenario, rank / sharing_ranks,
                   (rank_count + sharing_ranks - 1) / sharing_ranks, measure_allocate(size));
    measure_set_progress_hook(!scenario.options[HOOKLESS]);
    measure_set_stripe_count(scenario.options[LUSTRE]);

    run_phase(&scenario, true, decomposition->words);
    if (rank == 0)
        verify_file((int64_t)decomposition->word_count * decomposition->rank_count);
    if (scenario.options[IDENTICAL]) {
        MPI_Type_free(&decomposition->file_type);
        decompose_file(&scenario, 0, decomposition->rank_count, decomposition->words);
    }
    uint64_t *words = measure_allocate(size);
    run_phase(&scenario, false, words);
    for (int index = 0; index < decomposition->word_count; index++)
        REQUIRE(words[index] == decomposition->words[index],
                "word %d was read as %" PRIu64 ", expected %" PRIu64, index, words[index],
                decomposition->words[index]);

    measure_synchronize();
    if (rank == 0) {
        REQUIRE(remove(DATA_FILE_NAME) == 0, "cannot remove %s", DATA_FILE_NAME);
        printf("%s verified\n", text);
        (void)fflush(stdout);
    }
    measure_free(words);
    measure_free(decomposition->words);
    MPI_Type_free(&decomposition->file_type);
    MPI_Info_free(&scenario.info);
}

int main(int argc, char **argv)
{
    bool uses_threads = argc > 1 && strcmp(argv[1], "--threads") == 0;
    measure_init(uses_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    for (int index = 1 + uses_threads; index < argc; index++)
        run_scenario(argv[index]);
    return MPI_Finalize();
}
