#include "bench/common/shapes.h"
#include "bench/common/contents.h"
#include <stdlib.h>

static void contiguous_memory(struct share *share, long words)
{
    if (words == 0)
        fail("the file is too small for this workload on %d ranks", ranks);
    share->words = words;
    share->count = (int)words;
    share->memtype = share->filetype = MPI_UINT64_T;
    share->file_index = allocate(words, sizeof *share->file_index);
}

void slab(struct share *share, long words, int extent_words)
{
    (void)extent_words;
    contiguous_memory(share, words / ranks);
    for (long i = 0; i < share->words; i++)
        share->file_index[i] = rank * share->words + i;
    share->displacement = rank * share->words * WORD;
    share->total = share->words * ranks;
}

void log_records(struct share *share, long words, int extent_words)
{
    slab(share, words - words % (RECORD * ranks), extent_words);
    share->displacement = 0;
}

static void distribute_cyclically(struct share *share, long words, int extent_words,
                                  int owner_count)
{
    long extent_count = words / owner_count / extent_words;
    contiguous_memory(share, extent_count * extent_words);
    for (long i = 0; i < share->words; i++)
        share->file_index[i] =
            (i / extent_words * owner_count + rank) * extent_words + i % extent_words;
    MPI_Type_vector((int)extent_count, extent_words, extent_words * owner_count, MPI_UINT64_T,
                    &share->filetype);
    share->displacement = (MPI_Offset)rank * extent_words * WORD;
    share->total = share->words * owner_count;
    share->extent_words = extent_words;
}

void round_robin(struct share *share, long words, int extent_words)
{
    distribute_cyclically(share, words, extent_words, ranks);
}

void holey(struct share *share, long words, int extent_words)
{
    distribute_cyclically(share, words, extent_words, ranks + 1);
}

static void cube(struct share *share, long words, int ghost)
{
    int planes = (int)(words / ranks / CUBE_X / CUBE_Y);
    planes = planes ? planes : 1;
    int all[] = {planes, CUBE_Y, CUBE_X * ranks}, local[] = {planes, CUBE_Y, CUBE_X};
    int padded[] = {planes + 2 * ghost, CUBE_Y + 2 * ghost, CUBE_X + 2 * ghost};
    int corner[] = {0, 0, CUBE_X * rank}, inner[] = {ghost, ghost, ghost};
    contiguous_memory(share, (long)padded[0] * padded[1] * padded[2]);
    for (long i = 0; i < share->words; i++) {
        long x = i % padded[2] - ghost, y = i / padded[2] % padded[1] - ghost;
        long z = i / padded[2] / padded[1] - ghost;
        bool inside = x >= 0 && x < CUBE_X && y >= 0 && y < CUBE_Y && z >= 0 && z < planes;
        share->file_index[i] = inside ? (z * CUBE_Y + y) * all[2] + corner[2] + x : UNUSED;
    }
    MPI_Type_create_subarray(3, all, local, corner, MPI_ORDER_C, MPI_UINT64_T, &share->filetype);
    if (ghost) {
        MPI_Type_create_subarray(3, padded, local, inner, MPI_ORDER_C, MPI_UINT64_T,
                                 &share->memtype);
        share->count = 1;
    }
    share->total = (long)planes * CUBE_Y * all[2];
}

void block3d(struct share *share, long words, int extent_words)
{
    (void)extent_words;
    cube(share, words, 0);
}

void ghost3d(struct share *share, long words, int extent_words)
{
    (void)extent_words;
    cube(share, words, GHOST);
}

void mesh(struct share *share, long words, int extent_words)
{
    enum { MAX_RUN_WORDS = 16 };
    (void)extent_words;
    int *lengths = allocate(words, sizeof *lengths), runs = 0;
    MPI_Aint *starts = allocate(words, sizeof *starts);
    long at = 0, local = 0;
    contiguous_memory(share, words);
    for (uint64_t run = 0; at + MAX_RUN_WORDS <= words; run++) {
        int length = 1 + (int)(mix(run) >> 40) % MAX_RUN_WORDS;
        if ((int)(mix(~run) >> 40) % ranks == rank) {
            starts[runs] = at * WORD;
            lengths[runs++] = length;
            for (int i = 0; i < length; i++)
                share->file_index[local++] = at + i;
        }
        at += length;
    }
    MPI_Type_create_hindexed(runs, lengths, starts, MPI_UINT64_T, &share->filetype);
    share->words = share->count = (int)local;
    share->total = at;
    free(lengths);
    free(starts);
}

void field(struct share *share, long words, int extent_words)
{
    enum { FIELDS = 4 };
    (void)extent_words;
    long local = words / ranks;
    contiguous_memory(share, FIELDS * local);
    for (long i = 0; i < share->words; i++)
        share->file_index[i] = i % FIELDS ? UNUSED : rank * local + i / FIELDS;
    MPI_Type_vector((int)local, 1, FIELDS, MPI_UINT64_T, &share->memtype);
    share->count = 1;
    share->displacement = rank * local * WORD;
    share->total = local * ranks;
}

struct share share_create(shape_function *shape, long words, int extent_words)
{
    struct share share = {0};
    long min_words = (extent_words > RECORD ? extent_words : RECORD) * (ranks + 1L);
    shape(&share, words > min_words ? words : min_words, extent_words);
    if (share.filetype != MPI_UINT64_T)
        MPI_Type_commit(&share.filetype);
    if (share.memtype != MPI_UINT64_T)
        MPI_Type_commit(&share.memtype);
    return share;
}

void share_destroy(struct share *share)
{
    if (share->filetype != MPI_UINT64_T)
        MPI_Type_free(&share->filetype);
    if (share->memtype != MPI_UINT64_T)
        MPI_Type_free(&share->memtype);
    free(share->file_index);
}
