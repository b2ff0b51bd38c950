/* forms.h - the standard's 28 ways to read and write, behind one call. */
#ifndef CONFORM_FORMS_H
#define CONFORM_FORMS_H

#include <mpi.h>
#include <stdbool.h>

/* Grouped by where the offset comes from; see get_form_pointer. */
enum form {
    AT,
    AT_ALL,
    AT_NONBLOCKING,
    AT_ALL_NONBLOCKING,
    AT_ALL_SPLIT,
    INDIVIDUAL,
    INDIVIDUAL_ALL,
    INDIVIDUAL_NONBLOCKING,
    INDIVIDUAL_ALL_NONBLOCKING,
    INDIVIDUAL_ALL_SPLIT,
    SHARED,
    SHARED_NONBLOCKING,
    ORDERED,
    ORDERED_SPLIT,
    FORM_COUNT
};

enum pointer { NO_POINTER, INDIVIDUAL_POINTER, SHARED_POINTER };

struct access {
    enum form form;
    bool writes;
    bool large_count; /* use the _c function, which the MPI library must have */
    MPI_File file;
    MPI_Offset offset; /* for the forms that take one */
    void *buffer;
    int count;
    MPI_Datatype type;
};

enum pointer get_form_pointer(enum form form);
const char *get_form_name(enum form form, bool writes);

/* Starts the access and completes it. Returns the first error code. */
int perform_access(const struct access *access, MPI_Status *status);

#endif
