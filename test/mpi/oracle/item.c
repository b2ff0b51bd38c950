#include "test/mpi/oracle/item.h"
#include <float.h>
#include <wchar.h>

#if LDBL_MANT_DIG == 113
typedef long double binary128;
#else
typedef __float128 binary128;
#endif

enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };
enum { USER_MASK = 0x5a, USER_PADDING = 0xe7 };

const char *const representation_names[REPRESENTATIONS] = {"native", "internal", "external32",
                                                           "backwards"};

static const struct {
    int size, external_size, parts;
    bool is_signed;
} kinds[KINDS] = {
    [KIND_BYTE] = {1, 1, 1, false},
    [KIND_CHAR] = {1, 1, 1, false},
    [KIND_SHORT] = {2, 2, 1, true},
    [KIND_INT] = {4, 4, 1, true},
    [KIND_LONG] = {sizeof(long), 4, 1, true},
    [KIND_UNSIGNED_LONG] = {sizeof(long), 4, 1, false},
    [KIND_INT64] = {8, 8, 1, true},
    [KIND_UINT16] = {2, 2, 1, false},
    [KIND_FLOAT] = {4, 4, 1, false},
    [KIND_DOUBLE] = {8, 8, 1, false},
    [KIND_LONG_DOUBLE] = {sizeof(long double), 16, 1, false},
    [KIND_WCHAR] = {sizeof(wchar_t), 2, 1, false},
    [KIND_BOOL] = {1, 1, 1, false},
    [KIND_FLOAT_COMPLEX] = {8, 8, 2, false},
    [KIND_DOUBLE_COMPLEX] = {16, 16, 2, false},
};

MPI_Datatype kind_type(enum kind kind)
{
    const MPI_Datatype types[KINDS] = {MPI_BYTE,
                                       MPI_CHAR,
                                       MPI_SHORT,
                                       MPI_INT,
                                       MPI_LONG,
                                       MPI_UNSIGNED_LONG,
                                       MPI_INT64_T,
                                       MPI_UINT16_T,
                                       MPI_FLOAT,
                                       MPI_DOUBLE,
                                       MPI_LONG_DOUBLE,
                                       MPI_WCHAR,
                                       MPI_C_BOOL,
                                       MPI_C_FLOAT_COMPLEX,
                                       MPI_C_DOUBLE_COMPLEX};
    return types[kind];
}

int kind_size(enum kind kind, enum representation representation)
{
    if (representation == EXTERNAL32 || (representation == INTERNAL && kind == KIND_LONG_DOUBLE))
        return kinds[kind].external_size;
    return kinds[kind].size + (representation == USER);
}

/* Returns the index in memory of an integer's byte of this `significance`. */
static int get_byte_index(int significance, int size)
{
    return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? significance : size - 1 - significance;
}

static void to_big_endian(const unsigned char *memory, int size, unsigned char *file, int file_size)
{
    for (int i = 0; i < file_size; i++)
        file[file_size - 1 - i] = memory[get_byte_index(i, size)];
}

static void from_big_endian(const unsigned char *file, int file_size, unsigned char *memory,
                            int size, bool is_signed)
{
    unsigned char extension = is_signed && file[0] >= 0x80 ? 0xff : 0;
    for (int i = 0; i < size; i++)
        memory[get_byte_index(i, size)] = i < file_size ? file[file_size - 1 - i] : extension;
}

void item_randomise(enum kind kind, struct random *random, unsigned char *memory)
{
    if (kind == KIND_LONG_DOUBLE) {
        long double value = (long double)(int64_t)random_next(random) / 977;
        memcpy(memory, &value, LONG_DOUBLE_BYTES);
    } else if (kind == KIND_BOOL) {
        *memory = one_in(random, 2);
    } else {
        unsigned char bytes[ITEM_SIZE_LIMIT] = {0};
        random_fill(random, bytes, kinds[kind].external_size);
        from_big_endian(bytes, kinds[kind].external_size, memory, kinds[kind].size,
                        kinds[kind].is_signed);
    }
}

void item_encode(enum kind kind, enum representation representation, const unsigned char *memory,
                 unsigned char *file)
{
    int size = kinds[kind].size;
    if (representation == NATIVE) {
        memcpy(file, memory, (size_t)size);
    } else if (representation == USER) {
        for (int i = 0; i < size; i++)
            file[i] = memory[size - 1 - i] ^ USER_MASK;
        file[size] = USER_PADDING;
    } else if (kind == KIND_LONG_DOUBLE) {
        long double value;
        memcpy(&value, memory, sizeof value);
        binary128 wide = value;
        to_big_endian((const unsigned char *)&wide, 16, file, 16);
    } else {
        int part = size / kinds[kind].parts;
        int file_part = kind_size(kind, representation) / kinds[kind].parts;
        for (int i = 0; i < kinds[kind].parts; i++, memory += part, file += file_part)
            to_big_endian(memory, part, file, file_part);
    }
}

static int decode_long_double(const unsigned char *file, unsigned char *memory)
{
    binary128 wide;
    from_big_endian(file, 16, (unsigned char *)&wide, 16, false);
    long double value = (long double)wide;
    memcpy(memory, &value, LONG_DOUBLE_BYTES);
    return value == wide ? LONG_DOUBLE_BYTES : 0;
}

int item_decode(enum kind kind, enum representation representation, const unsigned char *file,
                unsigned char *memory)
{
    int size = kinds[kind].size;
    if (representation == NATIVE) {
        memcpy(memory, file, (size_t)size);
    } else if (representation == USER) {
        for (int i = 0; i < size; i++)
            memory[size - 1 - i] = file[i] ^ USER_MASK;
    } else if (kind == KIND_LONG_DOUBLE) {
        return decode_long_double(file, memory);
    } else if (kind == KIND_BOOL && *file > 1) {
        return 0;
    } else {
        int part = size / kinds[kind].parts;
        int file_part = kind_size(kind, representation) / kinds[kind].parts;
        for (int i = 0; i < kinds[kind].parts; i++, memory += part, file += file_part)
            from_big_endian(file, file_part, memory, part, kinds[kind].is_signed);
    }
    return size;
}
