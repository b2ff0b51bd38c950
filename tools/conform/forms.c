/* forms.c - the standard's 28 ways to read and write, behind one call. */
#include "tools/conform/forms.h"
#include "tools/conform/scratch.h"

#define POINTER_ARGUMENTS a->file, a->buffer, a->count, a->type
#define OFFSET_ARGUMENTS a->file, a->offset, a->buffer, a->count, a->type

#define DEFINE_START(function, verb, c)                                                   \
    static int function(const struct access *a, MPI_Request *request, MPI_Status *status) \
    {                                                                                     \
        switch (a->form) {                                                                \
        case AT:                                                                          \
            return MPI_File_##verb##_at##c(OFFSET_ARGUMENTS, status);                     \
        case AT_ALL:                                                                      \
            return MPI_File_##verb##_at_all##c(OFFSET_ARGUMENTS, status);                 \
        case AT_NONBLOCKING:                                                              \
            return MPI_File_i##verb##_at##c(OFFSET_ARGUMENTS, request);                   \
        case AT_ALL_NONBLOCKING:                                                          \
            return MPI_File_i##verb##_at_all##c(OFFSET_ARGUMENTS, request);               \
        case AT_ALL_SPLIT:                                                                \
            return MPI_File_##verb##_at_all_begin##c(OFFSET_ARGUMENTS);                   \
        case INDIVIDUAL:                                                                  \
            return MPI_File_##verb##c(POINTER_ARGUMENTS, status);                         \
        case INDIVIDUAL_ALL:                                                              \
            return MPI_File_##verb##_all##c(POINTER_ARGUMENTS, status);                   \
        case INDIVIDUAL_NONBLOCKING:                                                      \
            return MPI_File_i##verb##c(POINTER_ARGUMENTS, request);                       \
        case INDIVIDUAL_ALL_NONBLOCKING:                                                  \
            return MPI_File_i##verb##_all##c(POINTER_ARGUMENTS, request);                 \
        case INDIVIDUAL_ALL_SPLIT:                                                        \
            return MPI_File_##verb##_all_begin##c(POINTER_ARGUMENTS);                     \
        case SHARED:                                                                      \
            return MPI_File_##verb##_shared##c(POINTER_ARGUMENTS, status);                \
        case SHARED_NONBLOCKING:                                                          \
            return MPI_File_i##verb##_shared##c(POINTER_ARGUMENTS, request);              \
        case ORDERED:                                                                     \
            return MPI_File_##verb##_ordered##c(POINTER_ARGUMENTS, status);               \
        default:                                                                          \
            return MPI_File_##verb##_ordered_begin##c(POINTER_ARGUMENTS);                 \
        }                                                                                 \
    }

DEFINE_START(start_read, read, )
DEFINE_START(start_write, write, )
#ifdef HAVE_MPI_LARGE_COUNT
DEFINE_START(start_large_read, read, _c)
DEFINE_START(start_large_write, write, _c)
#endif

static int start_access(const struct access *access, MPI_Request *request, MPI_Status *status)
{
#ifdef HAVE_MPI_LARGE_COUNT
    if (access->large_count)
        return (access->writes ? start_large_write : start_large_read)(access, request, status);
#endif
    return (access->writes ? start_write : start_read)(access, request, status);
}

static int complete_access(const struct access *a, MPI_Request *request, MPI_Status *status)
{
    switch (a->form) {
    case AT_ALL_SPLIT:
        return a->writes ? MPI_File_write_at_all_end(a->file, a->buffer, status)
                         : MPI_File_read_at_all_end(a->file, a->buffer, status);
    case INDIVIDUAL_ALL_SPLIT:
        return a->writes ? MPI_File_write_all_end(a->file, a->buffer, status)
                         : MPI_File_read_all_end(a->file, a->buffer, status);
    case ORDERED_SPLIT:
        return a->writes ? MPI_File_write_ordered_end(a->file, a->buffer, status)
                         : MPI_File_read_ordered_end(a->file, a->buffer, status);
    case AT_NONBLOCKING:
    case AT_ALL_NONBLOCKING:
    case INDIVIDUAL_NONBLOCKING:
    case INDIVIDUAL_ALL_NONBLOCKING:
    case SHARED_NONBLOCKING:
        return MPI_Wait(request, status);
    default:
        return MPI_SUCCESS;
    }
}

int perform_access(const struct access *access, MPI_Status *status)
{
    MPI_Request request = MPI_REQUEST_NULL;
    int code = start_access(access, &request, status);
    return code == MPI_SUCCESS ? complete_access(access, &request, status) : code;
}

enum pointer get_form_pointer(enum form form)
{
    if (form < INDIVIDUAL)
        return NO_POINTER;
    return form < SHARED ? INDIVIDUAL_POINTER : SHARED_POINTER;
}

const char *get_form_name(enum form form, bool writes)
{
    static const char *const affixes[FORM_COUNT][2] = {
        [AT] = {"", "_at"},
        [AT_ALL] = {"", "_at_all"},
        [AT_NONBLOCKING] = {"i", "_at"},
        [AT_ALL_NONBLOCKING] = {"i", "_at_all"},
        [AT_ALL_SPLIT] = {"", "_at_all_begin"},
        [INDIVIDUAL] = {"", ""},
        [INDIVIDUAL_ALL] = {"", "_all"},
        [INDIVIDUAL_NONBLOCKING] = {"i", ""},
        [INDIVIDUAL_ALL_NONBLOCKING] = {"i", "_all"},
        [INDIVIDUAL_ALL_SPLIT] = {"", "_all_begin"},
        [SHARED] = {"", "_shared"},
        [SHARED_NONBLOCKING] = {"i", "_shared"},
        [ORDERED] = {"", "_ordered"},
        [ORDERED_SPLIT] = {"", "_ordered_begin"},
    };
    return scratch_printf("MPI_File_%s%s%s", affixes[form][0], writes ? "write" : "read",
                          affixes[form][1]);
}
