/* representations.c - the bytes of "external32" and "internal", and registered callbacks. */
#include "mpi-io/datarep.h"
#include "mpi-io/mpi_library/types.h"
#include "test/unit/datatypes.h"
#include <errno.h>
#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

/* The item must be encoded as `hex`, and decoding that must give an item with the same encoding. */
static void require_bytes(const char *datarep, MPI_Datatype type, void *value, const char *hex)
{
    _Alignas(16) char read_back[64] = {0};
    unsigned char file[64];
    char text[2 * sizeof file + 1];

    for (int pass = 0; pass < 2; pass++) {
        struct stream stream = open_stream(pass ? read_back : value, 1, type, datarep);
        ck_assert_int_eq(stream.size, get_file_extent(datarep, type));
        ck_assert_int_eq(stream_export(&stream, 0, stream.size, NULL, 0, (uintptr_t)file), 0);
        for (int64_t i = 0; i < stream.size; i++)
            sprintf(text + 2 * i, "%02x", file[i]);
        ck_assert_str_eq(text, hex);
        stream_close(&stream);

        stream = open_stream(read_back, 1, type, datarep);
        ck_assert_int_eq(stream_import(&stream, 0, stream.size, NULL, 0, (uintptr_t)file), 0);
        stream_close(&stream);
    }
}

static void require_both(MPI_Datatype type, void *value, const char *hex)
{
    require_bytes("external32", type, value, hex);
    require_bytes("internal", type, value, hex);
}

#define BOTH(type, ctype, hex, ...) require_both(type, (ctype[]){__VA_ARGS__}, hex)
#define PAIR(first, ...) \
    (&(struct {          \
        first value;     \
        int index;       \
    }){__VA_ARGS__})
#define QUAD_ONE "3fff0000000000000000000000000000"
#define QUAD_MINUS_2_5 "c0004000000000000000000000000000"

/* Stored files depend on these encodings, so the expected bytes must never change. */
START_TEST(c_types_have_fixed_bytes)
{
    BOTH(MPI_BYTE, char, "61", 'a');
    BOTH(MPI_PACKED, char, "61", 'a');
    BOTH(MPI_CHAR, char, "61", 'a');
    BOTH(MPI_SIGNED_CHAR, signed char, "fe", -2);
    BOTH(MPI_UNSIGNED_CHAR, unsigned char, "fe", 254);
    BOTH(MPI_SHORT, short, "fffe", -2);
    BOTH(MPI_UNSIGNED_SHORT, unsigned short, "0102", 258);
    BOTH(MPI_INT, int, "fffffffe", -2);
    BOTH(MPI_UNSIGNED, unsigned, "00000102", 258);
    BOTH(MPI_LONG_LONG, long long, "fffffffffffffffe", -2);
    BOTH(MPI_UNSIGNED_LONG_LONG, unsigned long long, "0000000000000102", 258);
    BOTH(MPI_INT8_T, int8_t, "fe", -2);
    BOTH(MPI_INT16_T, int16_t, "fffe", -2);
    BOTH(MPI_INT32_T, int32_t, "fffffffe", -2);
    BOTH(MPI_INT64_T, int64_t, "fffffffffffffffe", -2);
    BOTH(MPI_UINT8_T, uint8_t, "02", 2);
    BOTH(MPI_UINT16_T, uint16_t, "0102", 258);
    BOTH(MPI_UINT32_T, uint32_t, "00000102", 258);
    BOTH(MPI_UINT64_T, uint64_t, "0000000000000102", 258);
    BOTH(MPI_AINT, MPI_Aint, "0000000000000102", 258);
    BOTH(MPI_OFFSET, MPI_Offset, "0000000000000102", 258);
    BOTH(MPI_COUNT, MPI_Count, "0000000000000102", 258);
    BOTH(MPI_C_BOOL, bool, "01", true);
    BOTH(MPI_CXX_BOOL, bool, "01", true);
    BOTH(MPI_FLOAT, float, "c0200000", -2.5F);
    BOTH(MPI_DOUBLE, double, "c004000000000000", -2.5);
    BOTH(MPI_LONG_DOUBLE, long double, QUAD_MINUS_2_5, -2.5L);
    BOTH(MPI_LONG_DOUBLE, long double, "3fff0000000000000010000000000000", 1 + 0x1p-60L);
    BOTH(MPI_LONG_DOUBLE, long double, "7fff0000000000000000000000000000", __builtin_infl());
    BOTH(MPI_C_FLOAT_COMPLEX, float, "3f800000c0200000", 1, -2.5F);
    BOTH(MPI_CXX_DOUBLE_COMPLEX, double, "3ff0000000000000c004000000000000", 1, -2.5);
    BOTH(MPI_C_LONG_DOUBLE_COMPLEX, long double, QUAD_ONE QUAD_MINUS_2_5, 1, -2.5L);
    BOTH(MPI_2INT, int, "00000001fffffffe", 1, -2);
    require_both(MPI_SHORT_INT, PAIR(short, -2, 7), "fffe00000007");
    require_both(MPI_FLOAT_INT, PAIR(float, 1, 7), "3f80000000000007");
    require_both(MPI_DOUBLE_INT, PAIR(double, 1, 7), "3ff000000000000000000007");
    require_both(MPI_LONG_DOUBLE_INT, PAIR(long double, 1, 7), QUAD_ONE "00000007");
}

START_TEST(only_internal_is_lossless)
{
    require_bytes("external32", MPI_LONG, &(long){-2}, "fffffffe");
    require_bytes("external32", MPI_UNSIGNED_LONG, &(unsigned long){0xfffffffe}, "fffffffe");
    require_bytes("external32", MPI_WCHAR, &(wchar_t){0xfffd}, "fffd");
    require_bytes("external32", MPI_LONG_INT, PAIR(long, -2, 7), "fffffffe00000007");
    require_bytes("internal", MPI_LONG, &(long){-0x100000002}, "fffffffefffffffe");
    require_bytes("internal", MPI_UNSIGNED_LONG, &(unsigned long){1UL << 63}, "8000000000000000");
    require_bytes("internal", MPI_WCHAR, &(wchar_t){0x1f600}, "0001f600");
    require_bytes("internal", MPI_LONG_INT, PAIR(long, -2, 7), "fffffffffffffffe00000007");

    char file[2];
    struct stream stream = open_stream(&(wchar_t){0x1f600}, 1, MPI_WCHAR, "external32");
    ck_assert_int_eq(stream_export(&stream, 0, 2, NULL, 0, (uintptr_t)file), ERANGE);
    stream_close(&stream);
}

START_TEST(fortran_types_have_fixed_bytes)
{
    MPI_Datatype kind;
    if (MPI_INTEGER == MPI_DATATYPE_NULL)
        return; /* an MPI without Fortran */
    BOTH(MPI_CHARACTER, char, "61", 'a');
    BOTH(MPI_LOGICAL, int, "00000001", 1);
    BOTH(MPI_INTEGER, int, "fffffffe", -2);
    BOTH(MPI_INTEGER2, int16_t, "fffe", -2);
    BOTH(MPI_INTEGER8, int64_t, "fffffffffffffffe", -2);
    BOTH(MPI_REAL, float, "c0200000", -2.5F);
    BOTH(MPI_REAL8, double, "c004000000000000", -2.5);
    BOTH(MPI_DOUBLE_PRECISION, double, "c004000000000000", -2.5);
    BOTH(MPI_COMPLEX, float, "3f800000c0200000", 1, -2.5F);
    BOTH(MPI_DOUBLE_COMPLEX, double, "3ff0000000000000c004000000000000", 1, -2.5);
    BOTH(MPI_2REAL, float, "3f800000c0200000", 1, -2.5F);
    BOTH(MPI_2INTEGER, int, "00000001fffffffe", 1, -2);
#if defined __SIZEOF_FLOAT128__ && defined MPI_REAL16
    if (MPI_REAL16 != MPI_DATATYPE_NULL)
        BOTH(MPI_REAL16, __float128, QUAD_MINUS_2_5, -2.5);
#endif
    MPI_Type_create_f90_integer(4, &kind);
    BOTH(kind, int16_t, "fffe", -2);
    MPI_Type_create_f90_integer(15, &kind);
    BOTH(kind, int64_t, "fffffffffffffffe", -2);
    MPI_Type_create_f90_real(6, MPI_UNDEFINED, &kind);
    BOTH(kind, float, "c0200000", -2.5F);
    MPI_Type_create_f90_complex(MPI_UNDEFINED, 300, &kind);
    BOTH(kind, double, "3ff0000000000000c004000000000000", 1, -2.5);

    MPI_Datatype pair;
    MPI_Type_create_f90_real(15, 307, &kind);
    MPI_Type_contiguous(2, kind, &pair);
    BOTH(committed(pair), double, "3ff0000000000000c004000000000000", 1, -2.5);
    MPI_Type_free(&pair);
}

#if LDBL_MANT_DIG == 64
static int read_long_double(unsigned char file[16], long double *value)
{
    struct stream stream = open_stream(value, 1, MPI_LONG_DOUBLE, "external32");
    int errnum = stream_import(&stream, 0, 16, NULL, 0, (uintptr_t)file);
    stream_close(&stream);
    return errnum;
}

START_TEST(binary128_is_rounded_to_nearest)
{
    unsigned char file[16] = {0x3f, 0xff, [9] = 0x01, [15] = 0x01};
    long double value;
    ck_assert(read_long_double(file, &value) == 0 && value == 1 + 0x1p-63L);
    file[15] = 0;
    ck_assert(read_long_double(file, &value) == 0 && value == 1);
    memset(file, 0xff, sizeof file);
    file[1] = 0xfe;
    ck_assert_int_eq(read_long_double(file, &value), ERANGE);
}
#endif

/* A representation of every second int of a buffer as seven digits, in all four bindings. */
enum { DIGITS = 7, VALUES = 100001 };

static struct digits {
    MPI_Datatype type;
    int64_t next; /* the position that the next call must have */
    MPI_Aint extent;
    int code;
} digits;

static int convert(bool reading, int *user, bool right_type, int64_t count, char *file,
                   MPI_Offset position, void *state)
{
    REQUIRE(state == &digits && right_type && position == digits.next && count > 0);
    for (int64_t i = 0; i < count; i++, file += DIGITS) {
        char text[16] = "";
        if (reading) {
            user[2 * (position + i)] = (int)strtol(memcpy(text, file, DIGITS), NULL, 10);
        } else {
            sprintf(text, "%07d", user[2 * (position + i)]);
            memcpy(file, text, DIGITS);
        }
    }
    digits.next += count;
    return digits.code;
}

#define CONVERSIONS(name, reading, Count)                                                         \
    static int c_##name(void *user, MPI_Datatype type, Count count, void *file, MPI_Offset first, \
                        void *state)                                                              \
    {                                                                                             \
        return convert(reading, user, type == digits.type, count, file, first, state);            \
    }                                                                                             \
    static void fortran_##name(void *user, const int *type, const Count *count, void *file,       \
                               const MPI_Offset *first, void *state, int *code)                   \
    {                                                                                             \
        *code = convert(reading, user, *type == mpi_library_type_to_fortran(digits.type), *count, \
                        file, *first, state);                                                     \
    }
CONVERSIONS(read, true, int)
CONVERSIONS(write, false, int)
CONVERSIONS(read_large, true, MPI_Count)
CONVERSIONS(write_large, false, MPI_Count)

static int c_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    REQUIRE(type == MPI_INT && state == &digits);
    *extent = digits.extent;
    return digits.code;
}

static void fortran_extent(const int *type, MPI_Aint *extent, void *state, int *code)
{
    REQUIRE(*type == mpi_library_type_to_fortran(MPI_INT));
    *code = c_extent(MPI_INT, extent, state);
}

#define CALLBACKS(binding, read, write, extent)                                           \
    ((struct datarep_callbacks){binding, (void (*)(void))(read), (void (*)(void))(write), \
                                (void (*)(void))(extent), &digits})

static int try_register(const char *name, struct datarep_callbacks callbacks)
{
    struct error error = {0};
    return datarep_register(name, &callbacks, &error);
}

static int transfer(bool reading, int *values, const char *datarep, char *file)
{
    struct stream stream = open_stream(values, VALUES, digits.type, datarep);
    int errnum = 0;

    ck_assert(stream.has_callbacks && stream.size == VALUES * digits.extent);
    digits.next = 0;
    for (int64_t done = 0, part_size; done < stream.size && !errnum; done += part_size) {
        part_size = random_in(1, random_in(0, 3) ? 9 : 400000);
        part_size = part_size < stream.size - done ? part_size : stream.size - done;
        errnum = (reading ? stream_import : stream_export)(&stream, done, part_size, NULL, done,
                                                           (uintptr_t)file);
    }
    stream_close(&stream);
    return errnum;
}

static void check_digits(const char *name, struct datarep_callbacks callbacks)
{
    int *values = zeroed_bytes(2 * sizeof(int) * VALUES);
    int *read_back = zeroed_bytes(2 * sizeof(int) * VALUES);
    char *file = zeroed_bytes(DIGITS * VALUES);

    digits = (struct digits){.extent = DIGITS};
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &digits.type);
    MPI_Type_commit(&digits.type);
    for (int i = 0; i < VALUES; i++)
        values[2 * i] = 3 * i;
    ck_assert_int_eq(try_register(name, callbacks), MPI_SUCCESS);
    ck_assert_int_eq(transfer(false, values, name, file), 0);
    ck_assert_mem_eq(file + DIGITS * (VALUES - 2), "02999970300000", 2 * DIGITS);
    ck_assert_int_eq(transfer(true, read_back, name, file), 0);
    ck_assert(digits.next == VALUES && memcmp(values, read_back, 2 * sizeof(int) * VALUES) == 0);
    digits.code = MPI_ERR_OTHER;
    ck_assert_int_eq(transfer(false, values, name, file), EILSEQ);
    ck_assert_int_eq(transfer(true, values, name, file), EILSEQ);
    MPI_Type_free(&digits.type);
    free(values);
    free(read_back);
    free(file);
}

START_TEST(callbacks_see_each_item_once)
{
    check_digits("c", CALLBACKS(DATAREP_C, c_read, c_write, c_extent));
    check_digits("c large", CALLBACKS(DATAREP_C_LARGE, c_read_large, c_write_large, c_extent));
    check_digits("f", CALLBACKS(DATAREP_FORTRAN, fortran_read, fortran_write, fortran_extent));
    check_digits("f large", CALLBACKS(DATAREP_FORTRAN_LARGE, fortran_read_large,
                                      fortran_write_large, fortran_extent));
}

static int export_one_int(const char *datarep, int *file)
{
    struct stream stream = open_stream(&(int){42}, 1, MPI_INT, datarep);
    int errnum = stream_export(&stream, 0, sizeof(int), NULL, 0, (uintptr_t)file);
    stream_close(&stream);
    return errnum;
}

START_TEST(null_conversion_copies_bytes_unchanged)
{
    int file[2] = {0};
    digits = (struct digits){.extent = sizeof(int)};
    try_register("neither", CALLBACKS(DATAREP_C, NULL, NULL, c_extent));
    try_register("reads", CALLBACKS(DATAREP_C, c_read, NULL, c_extent));
    ck_assert(export_one_int("neither", &file[0]) == 0 && file[0] == 42);
    ck_assert(export_one_int("reads", &file[1]) == 0 && file[1] == 42);

    digits.extent = DIGITS;
    try_register("reads, wider", CALLBACKS(DATAREP_C, c_read, NULL, c_extent));
    ck_assert_int_eq(export_one_int("reads, wider", file), EILSEQ);
}

START_TEST(a_bad_extent_is_an_error)
{
    int value;
    try_register("bad", CALLBACKS(DATAREP_C, c_read, c_write, c_extent));
    digits = (struct digits){.extent = 4, .code = MPI_ERR_OTHER};
    ck_assert_int_eq(get_open_error(&value, 1, MPI_INT, "bad"), MPI_ERR_CONVERSION);
    digits = (struct digits){.extent = 0};
    ck_assert_int_eq(get_open_error(&value, 1, MPI_INT, "bad"), MPI_ERR_CONVERSION);
#if MPI_VERSION >= 4
    digits.extent = MPI_UNDEFINED;
    ck_assert_int_eq(get_open_error(&value, 1, MPI_INT, "bad"), MPI_ERR_VALUE_TOO_LARGE);
#endif
}

START_TEST(datarep_names_are_validated)
{
    struct datarep_callbacks callbacks = CALLBACKS(DATAREP_C, NULL, NULL, c_extent);
    char name[MPI_MAX_DATAREP_STRING + 1] = "";

    ck_assert(datarep_find("NATIVE") == datarep_get_native() && !datarep_find("unknown"));
    ck_assert_str_eq(datarep_find("EXTERNAL32")->name, "external32");
    ck_assert_int_eq(try_register("internal", callbacks), MPI_ERR_DUP_DATAREP);
    ck_assert_int_eq(try_register(name, callbacks), MPI_ERR_ARG);
    memset(name, 'x', MPI_MAX_DATAREP_STRING);
    ck_assert_int_eq(try_register(name, callbacks), MPI_ERR_ARG);
    ck_assert_int_eq(try_register(name + 1, callbacks), MPI_SUCCESS);
    ck_assert_int_eq(try_register(name + 1, callbacks), MPI_ERR_DUP_DATAREP);
    ck_assert_int_eq(try_register("y", CALLBACKS(DATAREP_C, NULL, NULL, NULL)), MPI_ERR_ARG);
}

void add_representation_tests(TCase *tests)
{
    tcase_add_test(tests, c_types_have_fixed_bytes);
    tcase_add_test(tests, only_internal_is_lossless);
    tcase_add_test(tests, fortran_types_have_fixed_bytes);
#if LDBL_MANT_DIG == 64
    tcase_add_test(tests, binary128_is_rounded_to_nearest);
#endif
    tcase_add_test(tests, callbacks_see_each_item_once);
    tcase_add_test(tests, null_conversion_copies_bytes_unchanged);
    tcase_add_test(tests, a_bad_extent_is_an_error);
    tcase_add_test(tests, datarep_names_are_validated);
}
