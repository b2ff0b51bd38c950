/* handle.c - the table of open files, which also defines their Fortran handles. */
#include "mpi-io/handle.h"
#include "adio/base/mutex.h"
#include "mpi-io/mpi_library/mpi_library.h"
#include <stdlib.h>

/*
 * A handle's id has a generation in the high bits and a table index in the low bits. It fits a
 * Fortran integer, and differs from the small integers that MPI libraries use for their files.
 */
enum {
    INDEX_BITS = 20,
    MAX_FILES = 1 << INDEX_BITS,
    PAGE_ENTRIES = 1024,
    GENERATIONS = 2047,
};

/* Distinguishes a handle from an address or a small integer. */
static const uintptr_t handle_tag = sizeof(uintptr_t) > 4 ? (uintptr_t)0xB210 << 24 << 24 : 0;

struct table_entry {
    _Atomic(struct file *) file;
    atomic_int id;
    int next_free;
};

/* Pages are never moved or freed, so lookups need no lock. */
static _Atomic(struct table_entry *) pages[MAX_FILES / PAGE_ENTRIES];
static struct mutex file_table_mutex = MUTEX_INITIALIZER(MUTEX_FILE_TABLE);
static int entry_count, first_free = -1;

static struct table_entry *get_entry(int index)
{
    struct table_entry *page = pages[index / PAGE_ENTRIES];
    return page ? &page[index % PAGE_ENTRIES] : NULL;
}

static int allocate_index(void)
{
    int index = first_free;
    if (index >= 0) {
        first_free = get_entry(index)->next_free;
        return index;
    }
    if (entry_count == MAX_FILES)
        return -1;
    if (!get_entry(entry_count))
        pages[entry_count / PAGE_ENTRIES] = calloc(PAGE_ENTRIES, sizeof(struct table_entry));
    return get_entry(entry_count) ? entry_count++ : -1;
}

static MPI_File id_to_handle(int id)
{
    return (MPI_File)(handle_tag | (uintptr_t)(unsigned)id);
}

static int handle_to_id(MPI_File handle)
{
    return (int)((uintptr_t)handle & INT32_MAX);
}

bool handle_create(struct file *file)
{
    mutex_lock(&file_table_mutex);
    int index = allocate_index();
    if (index >= 0) {
        struct table_entry *entry = get_entry(index);
        entry->id = ((entry->id >> INDEX_BITS) % GENERATIONS + 1) << INDEX_BITS | index;
        file->handle = id_to_handle(entry->id);
        entry->file = file;
    }
    mutex_unlock(&file_table_mutex);
    return index >= 0;
}

void handle_destroy(const struct file *file)
{
    int index = handle_to_id(file->handle) % MAX_FILES;
    mutex_lock(&file_table_mutex);
    get_entry(index)->file = NULL;
    get_entry(index)->next_free = first_free;
    first_free = index;
    mutex_unlock(&file_table_mutex);
}

struct file *handle_find_including_closed(MPI_File handle)
{
    const struct table_entry *entry = get_entry(handle_to_id(handle) % MAX_FILES);
    return entry && id_to_handle(entry->id) == handle ? entry->file : NULL;
}

struct file *handle_find(MPI_File handle)
{
    struct file *file = handle_find_including_closed(handle);
    return file && !file->is_closed ? file : NULL;
}

struct file *handle_find_next_file(int *index)
{
    struct file *file = NULL;
    mutex_lock(&file_table_mutex);
    while (!file && *index < entry_count)
        file = get_entry((*index)++)->file;
    mutex_unlock(&file_table_mutex);
    return file;
}

void handle_visit_open_files(void (*visit)(struct adio_file *file))
{
    mutex_lock(&file_table_mutex);
    for (int index = 0; index < entry_count; index++) {
        struct file *file = get_entry(index)->file;
        if (file && file->is_usable)
            visit(&file->adio);
    }
    mutex_unlock(&file_table_mutex);
}

void handle_begin_close(struct file *file)
{
    mutex_lock(&file_table_mutex);
    file->is_usable = false;
    mutex_unlock(&file_table_mutex);
}

static struct file *enter_file(struct file *file, MPI_File handle, struct error *error)
{
    error->class = MPI_SUCCESS;
    if (file)
        mpi_library_set_errors_return_comm(file->adio.comm.context->mpi_comm);
    else if (handle == MPI_FILE_NULL)
        error_set(error, MPI_ERR_FILE, "fh is MPI_FILE_NULL");
    else
        error_set(error, MPI_ERR_FILE, "fh is %p, which is not an open file", (void *)handle);
    return file;
}

struct file *handle_enter(MPI_File handle, struct error *error)
{
    return enter_file(handle_find(handle), handle, error);
}

struct file *handle_enter_query(MPI_File handle, struct error *error)
{
    return enter_file(handle_find_including_closed(handle), handle, error);
}

void handle_leave_error(MPI_File handle, const struct error *error)
{
    mutex_lock(&file_table_mutex);
    struct file *file = handle_find(handle);
    if (file)
        deferred_error_store(&file->adio.storage.deferred_error, DEFER_TO_SYNC,
                             "a freed request failed: ", error);
    mutex_unlock(&file_table_mutex);
}

/* Defines the conversions between a handle and an integer, in which MPI_FILE_NULL is `null_id`. */
#define DEFINE_CONVERSIONS(to_integer, from_integer, null_id)                    \
    int P##to_integer(MPI_File handle)                                           \
    {                                                                            \
        if (handle == MPI_FILE_NULL)                                             \
            return null_id;                                                      \
        return handle_find_including_closed(handle) ? handle_to_id(handle) : -1; \
    }                                                                            \
    MPI_File P##from_integer(int id)                                             \
    {                                                                            \
        return id == (null_id) ? MPI_FILE_NULL : id_to_handle(id);               \
    }                                                                            \
    PROFILED(to_integer);                                                        \
    PROFILED(from_integer)

#ifdef HAVE_MPI_FILE_C2F
DEFINE_CONVERSIONS(MPI_File_c2f, MPI_File_f2c, 0);
#endif
#ifdef MPI_LIBRARY_HAS_FILE_TOINT
DEFINE_CONVERSIONS(MPI_File_toint, MPI_File_fromint, handle_to_id(MPI_FILE_NULL));
#endif
