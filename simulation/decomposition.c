/* decomposition.c - the views of the workload, and the words that each rank has in them. */
#include "simulation/decomposition.h"

enum { MAX_DIMENSIONS = 4, WORD_BYTES = sizeof(uint64_t), SITE_WORDS = 18 };

/* Multiplies the sizes by the prime factors of `product` in turn, starting with the last. */
static void factorize(int product, int dimension_count, int *sizes)
{
    for (int axis = 0; axis < dimension_count; axis++)
        sizes[axis] = 1;
    for (int factor = 2, step = 0; product > 1; factor++)
        for (; product % factor == 0; product /= factor)
            sizes[dimension_count - 1 - step++ % dimension_count] *= factor;
}

static void commit_as_child(MPI_Datatype *type, int count, MPI_Aint stride)
{
    MPI_Datatype child = *type;
    MPI_Type_commit(&child); /* SMPI requires it */
    MPI_Type_create_hvector(count, 1, stride, child, type);
    MPI_Type_free(&child);
}

/* The type is nested hvectors, because SMPI's envelope of a subarray is invalid. */
static void decompose_array(struct decomposition *decomposition, int dimension_count,
                            int element_words, int element_count)
{
    int grid[MAX_DIMENSIONS], sizes[MAX_DIMENSIONS];
    int64_t strides[MAX_DIMENSIONS], stride = element_words, first_index = 0;
    factorize(decomposition->rank_count, dimension_count, grid);
    factorize(element_count, dimension_count, sizes);
    MPI_Type_contiguous(element_words, MPI_UINT64_T, &decomposition->file_type);
    for (int axis = dimension_count - 1, rest = decomposition->rank; axis >= 0; axis--) {
        commit_as_child(&decomposition->file_type, sizes[axis], stride * WORD_BYTES);
        strides[axis] = stride;
        first_index += stride * sizes[axis] * (rest % grid[axis]);
        stride *= (int64_t)sizes[axis] * grid[axis];
        rest /= grid[axis];
    }
    decomposition->displacement = first_index * WORD_BYTES;
    decomposition->word_count = element_count * element_words;
    for (int word = 0; word < decomposition->word_count; word++) {
        int64_t index = first_index + word % element_words;
        for (int axis = dimension_count - 1, rest = word / element_words; axis >= 0;
             rest /= sizes[axis--])
            index += rest % sizes[axis] * strides[axis];
        decomposition->words[word] = (uint64_t)index + 1;
    }
}

void decompose_block(struct decomposition *decomposition)
{
    decompose_array(decomposition, 3, 1, decomposition->word_count);
}

void decompose_lattice(struct decomposition *decomposition)
{
    int site_count = 1;
    while (2 * site_count * SITE_WORDS <= decomposition->word_count)
        site_count *= 2;
    decompose_array(decomposition, 4, SITE_WORDS, site_count);
}

void decompose_cyclic(struct decomposition *decomposition)
{
    int64_t length = decomposition->extent_words, stride = length * decomposition->rank_count;
    MPI_Type_vector(decomposition->word_count / (int)length, (int)length, (int)stride, MPI_UINT64_T,
                    &decomposition->file_type);
    decomposition->displacement = decomposition->rank * length * WORD_BYTES;
    for (int word = 0; word < decomposition->word_count; word++)
        decomposition->words[word] =
            (uint64_t)(word / length * stride + decomposition->rank * length + word % length + 1);
}

/* A row is a permutation of the ranks, since its multiplier is a prime above any rank count. */
void decompose_unstructured(struct decomposition *decomposition)
{
    static const uint64_t primes[] = {15485863, 32452843,  49979687,  67867967,
                                      86028121, 104395301, 122949823, 141650939};
    uint64_t rank = (uint64_t)decomposition->rank, rank_count = (uint64_t)decomposition->rank_count;
    int *indices = measure_allocate((size_t)decomposition->word_count * sizeof *indices);
    for (int row = 0; row < decomposition->word_count; row++) {
        uint64_t hash = (uint64_t)(row + 1) * 0x9E3779B97F4A7C15U;
        hash = (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9U;
        indices[row] = (int)((uint64_t)row * rank_count +
                             (rank * primes[hash >> 61] + (hash >> 20)) % rank_count);
        decomposition->words[row] = (uint64_t)indices[row] + 1;
    }
    MPI_Type_create_indexed_block(decomposition->word_count, 1, indices, MPI_UINT64_T,
                                  &decomposition->file_type);
    decomposition->displacement = 0;
    measure_free(indices);
}
