/* calls.c - shorthands for the MPI calls that most checks make. */
#include "tools/conform/calls.h"
#include "tools/conform/check.h"
#include "tools/conform/expect.h"
#include "tools/conform/job.h"
#include "tools/conform/options.h"
#include "tools/conform/scratch.h"
#include "tools/conform/workdir.h"
#include <string.h>

/* The running check's files, so that those it leaves open can be closed. */
static struct opened {
    MPI_File file;
    struct opened *previous;
} * last_opened;

static void free_info(void *info)
{
    MPI_Info_free(info);
}

static void add_hint(MPI_Info info, const char *pair)
{
    char *value = scratch_printf("%s", pair);
    const char *key = strsep(&value, "=");
    OK(MPI_Info_set(info, key, value));
}

MPI_Info make_info(const char *pairs)
{
    if (!pairs && !options.driver && options.hints.count == 0)
        return MPI_INFO_NULL;
    MPI_Info *info = scratch_alloc_with_cleanup(sizeof(MPI_Info), free_info);
    MPI_Info_create(info);
    for (char *rest = pairs ? scratch_printf("%s", pairs) : NULL; rest;)
        add_hint(*info, strsep(&rest, " "));
    for (int i = 0; i < options.hints.count; i++)
        add_hint(*info, options.hints.values[i]);
    if (options.driver)
        OK(MPI_Info_set(*info, "brio_driver", options.driver));
    return *info;
}

const char *get_hint(MPI_File file, const char *key)
{
    MPI_Info info = MPI_INFO_NULL;
    char *value = scratch_alloc(MPI_MAX_INFO_VAL + 1);
    int found;
    OK(MPI_File_get_info(file, &info));
    if (info != MPI_INFO_NULL) {
        OK(MPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, value, &found));
        OK(MPI_Info_free(&info));
    }
    return value;
}

int try_open(const char *name, int amode, const char *pairs, MPI_File *file)
{
    *file = MPI_FILE_NULL;
    return MPI_File_open(MPI_COMM_WORLD, get_path(name), amode, make_info(pairs), file);
}

static void close_if_open(void *memory)
{
    struct opened *opened = memory;
    last_opened = opened->previous;
    if (opened->file != MPI_FILE_NULL)
        MPI_File_close(&opened->file);
}

MPI_File open_on_comm(MPI_Comm comm, const char *name, int amode, const char *pairs)
{
    MPI_File file = MPI_FILE_NULL;
    int code = MPI_File_open(comm, get_path(name), amode, make_info(pairs), &file);
    expect_success("MPI_File_open", code);
    /* A file that only some ranks have cannot be closed, since closing is collective. */
    if (job_any(code != MPI_SUCCESS))
        require_no_failure();
    struct opened *opened = scratch_alloc_with_cleanup(sizeof *opened, close_if_open);
    *opened = (struct opened){file, last_opened};
    last_opened = opened;
    return file;
}

MPI_File open_file(const char *name, int amode)
{
    return open_on_comm(MPI_COMM_WORLD, name, amode, NULL);
}

void close_file(MPI_File file)
{
    for (struct opened *opened = last_opened; opened; opened = opened->previous)
        if (opened->file == file)
            opened->file = MPI_FILE_NULL;
    OK(MPI_File_close(&file));
    expect_true("a closed handle is MPI_FILE_NULL", file == MPI_FILE_NULL);
}

void set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
              const char *datarep)
{
    OK(MPI_File_set_view(file, displacement, etype, filetype, datarep, MPI_INFO_NULL));
}

void set_int_view(MPI_File file, MPI_Datatype filetype)
{
    set_view(file, 0, MPI_INT, filetype, "native");
}

void set_interleaved_view(MPI_File file, int block)
{
    set_int_view(file, make_slot_type(MPI_INT, block, job.rank, job.ranks));
}

void write_ints(MPI_File file, MPI_Offset offset, const int *values, int count)
{
    MPI_Status status = {0};
    OK(MPI_File_write_at(file, offset, values, count, MPI_INT, &status));
    expect_equal("ints written", count, get_count(&status, MPI_INT));
}

int *read_ints(MPI_File file, MPI_Offset offset, int count)
{
    MPI_Status status = {0};
    int *values = make_ints(count, -7, 0);
    OK(MPI_File_read_at(file, offset, values, count, MPI_INT, &status));
    expect_equal("ints read", count, get_count(&status, MPI_INT));
    return values;
}

void sync_barrier_sync(MPI_File file)
{
    OK(MPI_File_sync(file));
    barrier();
    OK(MPI_File_sync(file));
}

MPI_Offset get_position(MPI_File file)
{
    MPI_Offset offset = -1;
    OK(MPI_File_get_position(file, &offset));
    return offset;
}

MPI_Offset get_shared_position(MPI_File file)
{
    MPI_Offset offset = -1;
    barrier();
    OK(MPI_File_get_position_shared(file, &offset));
    barrier();
    return offset;
}

MPI_Offset get_byte_offset(MPI_File file, MPI_Offset offset)
{
    MPI_Offset byte = -1;
    OK(MPI_File_get_byte_offset(file, offset, &byte));
    return byte;
}

MPI_Offset get_size(MPI_File file)
{
    MPI_Offset size = -1;
    OK(MPI_File_get_size(file, &size));
    return size;
}

int get_count(const MPI_Status *status, MPI_Datatype type)
{
    int count = -1;
    OK(MPI_Get_count(status, type, &count));
    return count;
}

static void free_type(void *type)
{
    MPI_Type_free(type);
}

MPI_Datatype commit_type(MPI_Datatype type)
{
    OK(MPI_Type_commit(&type));
    *(MPI_Datatype *)scratch_alloc_with_cleanup(sizeof(MPI_Datatype), free_type) = type;
    return type;
}

MPI_Datatype make_resized(MPI_Datatype type, MPI_Aint lower_bound, MPI_Aint extent)
{
    OK(MPI_Type_create_resized(type, lower_bound, extent, &type));
    return commit_type(type);
}

MPI_Datatype make_contiguous(int count, MPI_Datatype item)
{
    OK(MPI_Type_contiguous(count, item, &item));
    return commit_type(item);
}

MPI_Datatype make_vector(int count, int block, int stride, MPI_Datatype item)
{
    OK(MPI_Type_vector(count, block, stride, item, &item));
    return commit_type(item);
}

MPI_Datatype make_slot_type(MPI_Datatype item, int block, int slot, int slots)
{
    int size = block * slots, start = block * slot;
    OK(MPI_Type_create_subarray(1, &size, &block, &start, MPI_ORDER_C, item, &item));
    return commit_type(item);
}

int *get_slot_indices(int count, int block, int slot, int slots)
{
    int *indices = make_ints(count, 0, 0);
    for (int i = 0; i < count; i++)
        indices[i] = (i / block * slots + slot) * block + i % block;
    return indices;
}

int *get_local_indices(int count, int block)
{
    return get_slot_indices(count, block, job.rank, job.ranks);
}
