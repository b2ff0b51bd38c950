#include "bench/common/contents.h"
#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BLOCK_WORDS = MIB / WORD };

static uint64_t block[BLOCK_WORDS];

uint64_t generate_seed(void)
{
    static uint64_t seed_count;
    uint64_t seed = mix((uint64_t)getpid() + seed_count++);
    MPI_Bcast(&seed, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    return seed;
}

static uint64_t get_buffer_word(const struct share *share, uint64_t seed, long i)
{
    return share->file_index[i] == UNUSED ? 0 : mix(seed + (uint64_t)share->file_index[i]);
}

void fill_buffer(const struct share *share, uint64_t seed, uint64_t *buffer)
{
    for (long i = 0; i < share->words; i++)
        buffer[i] = get_buffer_word(share, seed, i);
}

bool verify_buffer(const struct share *share, uint64_t seed, const uint64_t *buffer)
{
    for (long i = 0; i < share->words; i++)
        if (buffer[i] != get_buffer_word(share, seed, i))
            return false;
    return true;
}

static uint64_t get_file_word(const struct contents *contents, long word)
{
    uint64_t value = mix(contents->seed + (uint64_t)word);
    return contents->big_endian ? htobe64(value) : value;
}

static long get_block_length(long remaining)
{
    return remaining < BLOCK_WORDS ? remaining : BLOCK_WORDS;
}

static int open_path(const char *path, int flags)
{
    int fd = open(path, flags, 0644);
    check_errno(fd >= 0, path);
    return fd;
}

static long get_file_size(const char *path)
{
    struct stat status;
    check_errno(stat(path, &status) == 0, path);
    return status.st_size;
}

void make_file(const struct contents *contents, long words, int extent_words)
{
    int fd = open_path(contents->path, O_WRONLY | O_CREAT | O_TRUNC);
    for (long at = 0; at < words; at += BLOCK_WORDS) {
        long length = get_block_length(words - at);
        for (long i = 0; i < length; i++)
            block[i] = extent_words && (at + i) / extent_words % (ranks + 1) < ranks
                           ? 0
                           : get_file_word(contents, at + i);
        check_errno(write(fd, block, (size_t)length * WORD) == length * WORD, contents->path);
    }
    close(fd);
}

static bool compare_range(const struct contents *contents, long offset, long first, long count,
                          bool in_order)
{
    int fd = open_path(contents->path, O_RDONLY);
    uint64_t excess = 0;
    bool is_correct = true;
    for (long at = 0; is_correct && at < count; at += BLOCK_WORDS) {
        long length = get_block_length(count - at);
        is_correct = pread(fd, block, (size_t)length * WORD, offset + at * WORD) == length * WORD;
        for (long i = 0; is_correct && i < length; i++) {
            excess += block[i] - get_file_word(contents, first + at + i);
            is_correct = !in_order || excess == 0;
        }
    }
    close(fd);
    return is_correct && excess == 0;
}

bool verify_range(const struct contents *contents, long offset, long first, long count)
{
    return compare_range(contents, offset, first, count, true);
}

bool verify_file(const struct contents *contents, long words)
{
    return get_file_size(contents->path) == words * WORD &&
           compare_range(contents, 0, 0, words, true);
}

bool verify_log(const struct contents *contents, long words)
{
    return get_file_size(contents->path) == words * WORD &&
           compare_range(contents, 0, 0, words, false);
}

static bool is_cached(int fd, long size)
{
    if (size == 0) /* a client's idea of the size can lag */
        return false;
    long page = sysconf(_SC_PAGESIZE), pages = (size + page - 1) / page, cached = 0;
    unsigned char *present = allocate(pages, 1);
    void *mapping = mmap(NULL, (size_t)size, PROT_READ, MAP_SHARED, fd, 0);
    check_errno(mapping != MAP_FAILED && mincore(mapping, (size_t)size, present) == 0, "mincore");
    for (long i = 0; i < pages; i++)
        cached += present[i] & 1;
    munmap(mapping, (size_t)size);
    free(present);
    return cached > pages / 10;
}

void write_back_file(const char *path, bool evict)
{
    enum { MAX_EVICTION_ATTEMPTS = 10 };
    int fd =
        open_path(path, O_RDONLY); /* CephFS stops caching for seconds after two nodes' writers */
    check_errno(fsync(fd) == 0, path);
    for (int attempt = 1; evict && (posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) ||
                                    is_cached(fd, get_file_size(path)));
         attempt++) {
        if (attempt == MAX_EVICTION_ATTEMPTS)
            fail("%s stays in the page cache, so this filesystem cannot be measured cold", path);
        usleep(100000); /* pages are not dropped while a read-ahead is filling them */
    }
    close(fd);
}
