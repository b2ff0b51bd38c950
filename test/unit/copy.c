/* copy.c - a copy transfers the specified bytes, and accesses no others. */
#include "adio/layout/kernels.h"
#include "test/unit/model.h"
#include "test/unit/suites.h"
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* One side of a copy, with its backing memory. */
struct side {
    struct sample sample;
    struct copy_endpoint endpoint;
    char *memory;
    size_t span;
};

static void side_make(struct side *side, bool ordered, int64_t size)
{
    static const int64_t max_length[] = {3, 20, 140, 1500};
    struct sample *sample = &side->sample;
    int64_t margin = random_in(0, 63);
    int64_t grain = random_in(0, 2) ? 1 : 8;

    sample_make(sample, (struct style){ordered, grain, grain + max_length[random_in(0, 3)]}, size);
    side->span = (size_t)(sample->high - sample->low + 2 * margin);
    side->memory = random_bytes(side->span);
    side->endpoint =
        (struct copy_endpoint){&sample->tiling, sample->position,
                               (uintptr_t)side->memory + (uintptr_t)(margin - sample->low)};
}

static void side_free(struct side *side)
{
    sample_free(&side->sample);
    free(side->memory);
}

static int64_t get_memory_index(const struct side *side, int64_t byte)
{
    return compute_address(side->endpoint.base,
                           sample_offset(&side->sample, side->endpoint.position + byte)) -
           side->memory;
}

static void check_copies(void)
{
    struct side from;
    struct side to;
    enum copy_mode mode = current_seed % 2 ? COPY_STREAMING : COPY_CACHED;
    side_make(&from, random_in(0, 1), 0);
    side_make(&to, true, from.sample.size);

    int64_t size = from.sample.size;
    char *packed = zeroed_bytes((size_t)size);
    char *before = copied_bytes(to.memory, to.span);
    char *expected = copied_bytes(to.memory, to.span);

    struct copy_endpoint contiguous = {.base = (uintptr_t)packed};
    endpoint_copy(contiguous, from.endpoint, size, mode);
    for (int64_t i = 0; i < size; i++) {
        REQUIRE(packed[i] == from.memory[get_memory_index(&from, i)]);
        expected[get_memory_index(&to, i)] = packed[i];
    }
    endpoint_copy(to.endpoint, contiguous, size, mode);
    REQUIRE(memcmp(to.memory, expected, to.span) == 0);
    memcpy(to.memory, before, to.span);
    endpoint_copy(to.endpoint, from.endpoint, size, mode);
    REQUIRE(memcmp(to.memory, expected, to.span) == 0);

    free(packed);
    free(before);
    free(expected);
    side_free(&from);
    side_free(&to);
}

START_TEST(random_layouts_are_copied)
{
    for_each_seed(1000, check_copies);
}

/* Extents at the very start or end of their pages, with a guard page between every two. */
static void check_guarded(char *pages, int64_t page, int64_t length, bool at_end)
{
    struct run run = {page + (at_end ? page - length : 0), length, 2 * page, 2};
    char *source = random_bytes(2 * (size_t)length);
    char *packed = zeroed_bytes(2 * (size_t)length);
    const int64_t starts[] = {0, length};
    struct extent_list list = {(uintptr_t)pages, &run.offset, starts, 1};

    REQUIRE(runs_scatter(&run, 1, (uintptr_t)pages, source) == 2 * length);
    REQUIRE(memcmp(pages + run.offset + run.stride, source + length, (size_t)length) == 0);
    REQUIRE(runs_gather(&run, 1, (uintptr_t)pages, packed) == 2 * length);
    REQUIRE(memcmp(packed, source, 2 * (size_t)length) == 0);
    kernels->scatter(&list, source + length);
    kernels->gather(&list, packed);
    REQUIRE(memcmp(packed, source + length, (size_t)length) == 0);
    kernels->stream(
        &(struct strided_copy){pages + run.offset, source, run.stride, length, length, 2});
    kernels_fence();
    REQUIRE(memcmp(pages + run.offset, source, (size_t)length) == 0);
    free(source);
    free(packed);
}

START_TEST(no_length_accesses_a_guard_page)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 5 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert(pages != MAP_FAILED);
    ck_assert(mprotect(pages + page, page, PROT_READ | PROT_WRITE) == 0);
    ck_assert(mprotect(pages + 3 * page, page, PROT_READ | PROT_WRITE) == 0);
    for (current_seed = 1; current_seed <= 1100; current_seed++) {
        check_guarded(pages, (int64_t)page, current_seed, false);
        check_guarded(pages, (int64_t)page, current_seed, true);
    }
    munmap(pages, 5 * page);
}

static void check_streamed_extents(void)
{
    struct run run = {0, 16 * random_in(1, 12), 200, random_in(2, 40)};
    size_t size = (size_t)(run.length * run.count);
    int64_t shift = 4 * random_in(0, 15);
    char *from = random_bytes((size_t)(run.stride * run.count));
    char *to = random_bytes(size + 128);
    char *expected = copied_bytes(to, size + 128);

    runs_gather(&run, 1, (uintptr_t)from, expected + shift);
    kernels->stream(
        &(struct strided_copy){to + shift, from, run.length, run.stride, run.length, run.count});
    kernels_fence();
    REQUIRE(memcmp(to, expected, size + 128) == 0);
    free(from);
    free(to);
    free(expected);
}

START_TEST(short_extents_are_streamed_at_any_alignment)
{
    for_each_seed(1000, check_streamed_extents);
}

static void check_swap(void)
{
    int width = 2 << random_in(0, 3);
    int64_t size = width * random_in(0, 80);
    int64_t shift = random_in(0, 1) ? random_in(0, 63) : 16 * random_in(0, 3);
    size_t span = (size_t)(shift + size + 16);
    char *from = random_bytes((size_t)size);
    char *to = random_bytes(span);
    char *expected = copied_bytes(to, span);

    for (int64_t i = 0; i < size; i++)
        expected[shift + i] = from[i ^ (width - 1)];
    kernels->swap(to + shift, from, size, width, current_seed % 2 ? COPY_STREAMING : COPY_CACHED);
    kernels_fence();
    REQUIRE(memcmp(to, expected, span) == 0);
    free(from);
    free(to);
    free(expected);
}

START_TEST(swaps_at_any_alignment)
{
    for_each_seed(3000, check_swap);
}

void add_copy_tests(TCase *tests)
{
    tcase_add_test(tests, random_layouts_are_copied);
    tcase_add_test(tests, no_length_accesses_a_guard_page);
    tcase_add_test(tests, short_extents_are_streamed_at_any_alignment);
    tcase_add_test(tests, swaps_at_any_alignment);
}
