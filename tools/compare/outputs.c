/*
 * outputs.c - compare the files that each run writes, by a hash of each block.
 *
 * Many formats store a timestamp, so two correct runs differ. A block is therefore "varying", and
 * no difference, if it differs among the runs on Brio and also among those without it. Damage to
 * one run, or an error that one implementation makes, is confined to one side.
 */
#include "tools/compare/outputs.h"
#include "tools/report/arena.h"
#include "tools/report/text.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIN_BLOCK_BYTES = 16,
    MAX_BLOCK_COUNT = 1 << 21, /* of the first run; bounds the memory */
    BUFFER_BYTES = 4 << 20,
    NAME_WIDTH = 200
};

/* All zero describes a block that no run so far has had. */
struct block {
    uint64_t first_hash[SIDE_COUNT];
    uint64_t differing_runs[SIDE_COUNT]; /* a bit for each run whose hash is not first_hash */
};

enum result { DIFFERENT, NOT_COMPARED, VARYING, EQUAL, RESULT_COUNT };

struct output {
    struct output *next;
    const char *path;
    bool is_selected;
    int errnum;            /* of a failed read */
    uint64_t present_runs; /* a bit for each run that left the file */
    uint64_t min_size, max_size;
    struct statx status; /* after the latest run */
    bool is_reused;      /* a run has written the previous run's file */
    struct block *blocks;
    size_t block_count;
    enum result result;
    const char *description;
};

static const uint64_t side_runs[] = {UINT64_C(0x5555555555555555), UINT64_C(0xaaaaaaaaaaaaaaaa)};
static struct output *outputs;
static uint64_t block_bytes;

void outputs_add(const char *path)
{
    static void *outputs_by_path;
    char *resolved = realpath(path, NULL);
    void **slot = map_get_slot(&outputs_by_path, resolved ? resolved : path);
    struct output *output = *slot;
    if (!output) {
        *slot = output = arena_alloc(1, sizeof *output);
        *output = (struct output){.next = outputs,
                                  .path = arena_strdup(resolved ? resolved : path),
                                  .min_size = UINT64_MAX};
        outputs = output;
    }
    output->is_selected = true;
    free(resolved);
}

/* Each step is a bijection of `hash`, so a change within one word always changes the result. */
static uint64_t extend_hash(uint64_t hash, const char *bytes, size_t length)
{
    for (size_t offset = 0; offset < length; offset += sizeof hash) {
        uint64_t value = 0;
        if (length - offset >= sizeof value)
            memcpy(&value, bytes + offset, sizeof value);
        else
            memcpy(&value, bytes + offset, length - offset);
        hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash + length;
}

static void record_hash(struct block *block, int run_index, uint64_t hash)
{
    if (run_index < SIDE_COUNT)
        block->first_hash[run_index] = hash;
    if (run_index == SIDE_BRIO) /* run 0 preceded this side's first hash */
        block->differing_runs[SIDE_BRIO] = hash != block->first_hash[SIDE_BUILTIN];
    for (int side = 0; side < SIDE_COUNT && side <= run_index; side++)
        block->differing_runs[side] |= (uint64_t)(hash != block->first_hash[side]) << run_index;
}

static struct block *get_block(struct output *output, size_t index)
{
    if (index >= output->block_count) {
        size_t count = index + index / 4 + 1;
        output->blocks =
            require_allocation(reallocarray(output->blocks, count, sizeof(struct block)));
        memset(output->blocks + output->block_count, 0,
               (count - output->block_count) * sizeof(struct block));
        output->block_count = count;
    }
    return &output->blocks[index];
}

/* Returns the size. `in` is read to its end, since a network filesystem's stat may be stale. */
static uint64_t hash_blocks(struct output *output, FILE *in, int run_index)
{
    static char buffer[BUFFER_BYTES];
    uint64_t size = 0, hash = 1;
    for (size_t length; (length = fread(buffer, 1, sizeof buffer, in));)
        for (size_t offset = 0; offset < length;) {
            size_t part_bytes = MIN(length - offset, block_bytes);
            hash = extend_hash(hash, buffer + offset, part_bytes);
            offset += part_bytes;
            size += part_bytes;
            if (size % block_bytes == 0) {
                record_hash(get_block(output, size / block_bytes - 1), run_index, hash);
                hash = 1;
            }
        }
    if (size % block_bytes)
        record_hash(get_block(output, size / block_bytes), run_index, hash);
    return size;
}

static bool get_regular_size(const char *path, uint64_t *size)
{
    struct stat status;
    bool is_regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    *size = is_regular ? (uint64_t)status.st_size : 0;
    return is_regular;
}

static void record_identity(struct output *output, FILE *in)
{
    struct statx previous = output->status;
    if (statx(fileno(in), "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &output->status) == 0)
        output->is_reused |= previous.stx_ino == output->status.stx_ino &&
                             previous.stx_btime.tv_sec == output->status.stx_btime.tv_sec;
}

static void hash_output(struct output *output, int run_index)
{
    uint64_t size = 0;
    if (output->is_selected && get_regular_size(output->path, &size)) {
        errno = EFBIG; /* if it is far larger than the first run's files */
        FILE *in =
            size / block_bytes > 8 * (uint64_t)MAX_BLOCK_COUNT ? NULL : fopen(output->path, "re");
        size = in ? hash_blocks(output, in, run_index) : 0;
        if (!in || ferror(in))
            output->errnum = errno;
        if (in) {
            record_identity(output, in);
            (void)fsync(fileno(in)); /* or this run's write-back would slow the next one */
            (void)fclose(in);
        }
        output->present_runs |= UINT64_C(1) << run_index;
        output->min_size = MIN(output->min_size, size);
        output->max_size = MAX(output->max_size, size);
    }
    for (size_t index = howmany(size, block_bytes); index < output->block_count; index++)
        record_hash(&output->blocks[index], run_index, 0);
    output->is_selected = false;
}

void outputs_hash(int run_index)
{
    if (!block_bytes) {
        uint64_t total_bytes = 0, size;
        for (const struct output *output = outputs; output; output = output->next)
            total_bytes += get_regular_size(output->path, &size) ? size : 0;
        for (block_bytes = MIN_BLOCK_BYTES; total_bytes / block_bytes > MAX_BLOCK_COUNT;)
            block_bytes *= 2;
    }
    for (struct output *output = outputs; output; output = output->next)
        hash_output(output, run_index);
}

/* Such as "run 4 (on Brio)" or "runs 2, 3". */
static const char *format_runs(uint64_t runs)
{
    const char *list = "";
    for (int index = 0; index < SIDE_COUNT * MAX_RUNS_PER_SIDE; index++)
        if (runs >> index & 1)
            list = arena_printf("%s%s%d", list, *list ? ", " : "", index + 1);
    return arena_printf("run%s %s%s", runs & (runs - 1) ? "s" : "", list,
                        !(runs & side_runs[SIDE_BUILTIN]) ? " (on Brio)"
                        : !(runs & side_runs[SIDE_BRIO])  ? " (on the MPI's own MPI-IO)"
                                                          : "");
}

static bool varies_on_side(const struct block *block, int side)
{
    return block->differing_runs[side] & side_runs[side];
}

static bool is_varying(const struct output *output, size_t index)
{
    return index < output->block_count && varies_on_side(&output->blocks[index], SIDE_BUILTIN) &&
           varies_on_side(&output->blocks[index], SIDE_BRIO);
}

/* The side whose runs agree is the reference. If both do, neither is. */
static uint64_t get_deviating_runs(const struct block *block)
{
    return varies_on_side(block, SIDE_BRIO)      ? block->differing_runs[SIDE_BUILTIN]
           : varies_on_side(block, SIDE_BUILTIN) ? block->differing_runs[SIDE_BRIO]
                                                 : 0;
}

static enum result describe_output(struct output *output, enum result result, const char *text)
{
    output->description = arena_printf("%s: %s", abbreviate(output->path, NAME_WIDTH), text);
    return result;
}

/* A timestamp's upper digits change rarely, and may lie in the block beside a varying one. */
static enum result compare_blocks(struct output *output)
{
    uint64_t varying_bytes = 0, different_bytes = 0, first_offset = 0, runs = 0;
    for (size_t index = 0; index < output->block_count; index++) {
        if (!output->blocks[index].differing_runs[SIDE_BUILTIN])
            continue;
        uint64_t length = MIN(block_bytes, output->max_size - index * block_bytes);
        if (is_varying(output, index) || is_varying(output, index - 1) ||
            is_varying(output, index + 1)) {
            varying_bytes += length;
            continue;
        }
        first_offset = different_bytes ? first_offset : index * block_bytes;
        different_bytes += length;
        runs |= get_deviating_runs(&output->blocks[index]);
    }
    const char *sizes =
        output->min_size == output->max_size
            ? ""
            : arena_printf("; its size ranges from %" PRIu64 " to %" PRIu64 " bytes",
                           output->min_size, output->max_size);
    if (different_bytes)
        return describe_output(
            output, DIFFERENT,
            arena_printf("differs %s, in up to %s, first in bytes %" PRIu64 " to %" PRIu64 "%s",
                         runs ? arena_printf("in %s", format_runs(runs))
                              : "between the two implementations",
                         format_bytes((double)different_bytes), first_offset,
                         MIN(first_offset + block_bytes, output->max_size) - 1, sizes));
    if (!varying_bytes)
        return EQUAL;
    bool is_mostly_varying = 2 * varying_bytes > output->max_size;
    return describe_output(
        output, is_mostly_varying ? NOT_COMPARED : VARYING,
        arena_printf("%s up to %s of %s that vary from run to run on both%s",
                     is_mostly_varying ? "not compared: it has" : "equal but for",
                     format_bytes((double)varying_bytes), format_bytes((double)output->max_size),
                     sizes));
}

static enum result compare_output(struct output *output, uint64_t all_runs)
{
    uint64_t runs = output->present_runs;
    if (output->errnum)
        return describe_output(output, NOT_COMPARED,
                               arena_printf("not compared: %s", strerror(output->errnum)));
    if (!runs)
        return describe_output(output, NOT_COMPARED,
                               "not compared: no such file is on this node after the job");
    if (!(runs & (runs - 1))) /* its name may contain the time */
        return describe_output(output, NOT_COMPARED,
                               arena_printf("not compared: only %s wrote it", format_runs(runs)));
    if (runs != all_runs)
        return describe_output(output, DIFFERENT,
                               arena_printf("not written in %s", format_runs(all_runs & ~runs)));
    return compare_blocks(output);
}

static const char *format_summary(const size_t counts[RESULT_COUNT], int run_count)
{
    const char *labels[] = {"DIFFERENT", "not compared",
                            "equal but for bytes that vary in any case, such as timestamps",
                            arena_printf("equal in all %d runs", run_count)};
    const char *summary = "";
    for (int result = 0; result < RESULT_COUNT; result++)
        if (counts[result])
            summary = arena_printf("%s%s%zu %s", summary, *summary ? "; " : "", counts[result],
                                   labels[result]);
    return *summary ? summary : "the job opened none for writing";
}

struct output_results outputs_compare(int run_count)
{
    size_t counts[RESULT_COUNT] = {0}, output_count = 0, reused_count = 0;
    for (struct output *output = outputs; output; output = output->next, output_count++) {
        output->result = compare_output(output, UINT64_MAX >> (64 - run_count));
        counts[output->result]++;
        reused_count += output->is_reused && output->result >= VARYING;
        free(output->blocks);
        output->blocks = NULL;
    }
    struct output_results results = {counts[DIFFERENT] > 0, format_summary(counts, run_count),
                                     arena_alloc(output_count + 1, sizeof(char *)), 0};
    for (enum result result = 0; result < EQUAL; result++)
        for (const struct output *output = outputs; output; output = output->next)
            if (output->result == result)
                results.details[results.detail_count++] = output->description;
    if (reused_count)
        results.details[results.detail_count++] = arena_printf(
            "The runs wrote %s in place. Unless the job truncates, the previous run's bytes could "
            "hide a lost write: have the command remove its old output.",
            format_count((double)reused_count, "file"));
    return results;
}
