/* item.h - the oracle's independent model of each predefined type in each representation. */
#ifndef TEST_ITEM_H
#define TEST_ITEM_H

#include "test/mpi/oracle/random.h"
#include <mpi.h>

/* USER stores an item reversed and masked, followed by a padding byte. */
enum representation { NATIVE, INTERNAL, EXTERNAL32, USER, REPRESENTATIONS };
extern const char *const representation_names[REPRESENTATIONS];

enum kind {
    KIND_BYTE,
    KIND_CHAR,
    KIND_SHORT,
    KIND_INT,
    KIND_LONG,
    KIND_UNSIGNED_LONG,
    KIND_INT64,
    KIND_UINT16,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_LONG_DOUBLE,
    KIND_WCHAR,
    KIND_BOOL,
    KIND_FLOAT_COMPLEX,
    KIND_DOUBLE_COMPLEX,
    KINDS
};

enum { ITEM_SIZE_LIMIT = 17 };

MPI_Datatype kind_type(enum kind kind);
int kind_size(enum kind kind, enum representation representation);

/* Stores a random value that every representation can hold. */
void item_randomise(enum kind kind, struct random *random, unsigned char *memory);

void item_encode(enum kind kind, enum representation representation, const unsigned char *memory,
                 unsigned char *file);

/*
 * Returns how many leading bytes of the result are defined: not the padding of a long double, and
 * none if the bytes in the file are not an exact value of the type.
 */
int item_decode(enum kind kind, enum representation representation, const unsigned char *file,
                unsigned char *memory);

#endif
