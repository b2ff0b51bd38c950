/* element.c - converting basic values between memory and a big-endian file. */
#include "adio/datarep/element.h"
#include "adio/layout/kernels.h"
#include <errno.h>
#include <float.h>
#include <math.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

enum { IS_BIG_ENDIAN = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, MAX_VALUE_BYTES = 16 };

/* The items of a conversion, described as a strided copy for the layout kernels. */
static struct strided_copy make_strided_copy(enum conversion_direction direction, struct items v,
                                             int64_t length)
{
    if (direction == TO_FILE)
        return (struct strided_copy){v.file,          v.memory, v.file_stride,
                                     v.memory_stride, length,   v.count};
    return (struct strided_copy){v.memory, v.file, v.memory_stride, v.file_stride, length, v.count};
}

/* Integers of up to 8 bytes, in memory's order and in the file's. Sizes are mostly constants. */
INLINE uint64_t load_native(const char *from, int64_t size)
{
    uint64_t value = 0;
    memcpy((char *)&value + (IS_BIG_ENDIAN ? 8 - size : 0), from, (size_t)size);
    return value;
}

INLINE void store_native(char *to, int64_t size, uint64_t value)
{
    memcpy(to, (char *)&value + (IS_BIG_ENDIAN ? 8 - size : 0), (size_t)size);
}

/* Converts the low `size` bytes between memory's byte order and the file's. */
INLINE uint64_t swap_byte_order(uint64_t value, int64_t size)
{
    return IS_BIG_ENDIAN ? value : __builtin_bswap64(value) >> (64 - 8 * size);
}

/* Sign-extends or zero-extends the low `size` bytes of `value`. */
INLINE uint64_t extend_integer(uint64_t value, int64_t size, bool is_signed)
{
    int64_t unused_bits = 64 - 8 * size;
    return is_signed ? (uint64_t)((int64_t)(value << unused_bits) >> unused_bits)
                     : value << unused_bits >> unused_bits;
}

INLINE int resize_integers(struct strided_copy c, enum conversion_direction direction,
                           int64_t memory_size, int64_t file_size, bool is_signed)
{
    int64_t from_size = direction == TO_FILE ? memory_size : file_size;
    int64_t to_size = direction == TO_FILE ? file_size : memory_size;
    uint64_t truncated_bits = 0;

    for (int64_t i = 0; i < c.count; i++) {
        uint64_t value = load_native(c.from + i * c.from_stride, from_size);
        value = extend_integer(direction == TO_FILE ? value : swap_byte_order(value, from_size),
                               from_size, is_signed);
        truncated_bits |= value ^ extend_integer(value, to_size, is_signed);
        store_native(c.to + i * c.to_stride, to_size,
                     direction == TO_FILE ? swap_byte_order(value, to_size) : value);
    }
    return truncated_bits ? ERANGE : 0;
}

INLINE int resize_element(const struct element *element, enum conversion_direction direction,
                          struct strided_copy c)
{
    bool is_signed = element->encoding == ENCODING_SIGNED;
    if (element->memory_size == 8 && element->file_size == 4)
        return is_signed ? resize_integers(c, direction, 8, 4, true)
                         : resize_integers(c, direction, 8, 4, false);
    if (element->memory_size == 4 && element->file_size == 2 && !is_signed)
        return resize_integers(c, direction, 4, 2, false);
    return resize_integers(c, direction, element->memory_size, element->file_size, is_signed);
}

static void swap_values(struct strided_copy c, enum copy_mode mode)
{
    if (IS_BIG_ENDIAN || c.length == 1) {
        kernels->copy(&c);
    } else if (c.to_stride == c.length && c.from_stride == c.length) {
        kernels->swap(c.to, c.from, c.length * c.count, (int)c.length, mode);
    } else if (c.length == 2) {
        resize_integers(c, TO_FILE, 2, 2, false);
    } else if (c.length == 4) {
        resize_integers(c, TO_FILE, 4, 4, false);
    } else if (c.length == 8) {
        resize_integers(c, TO_FILE, 8, 8, false);
    } else {
        for (int64_t i = 0; i < c.count; i++)
            kernels->swap(c.to + i * c.to_stride, c.from + i * c.from_stride, MAX_VALUE_BYTES,
                          MAX_VALUE_BYTES, COPY_CACHED);
    }
}

static bool is_true(const char *value, int64_t size)
{
    char any = 0;
    for (int64_t i = 0; i < size; i++)
        any |= value[i];
    return any != 0;
}

/* Compilers rely on true being exactly 1, whereas a file may hold anything but 0. */
static void convert_logical(const struct element *element, enum conversion_direction direction,
                            struct strided_copy c)
{
    bool to_file = direction == TO_FILE;
    int64_t from_size = to_file ? element->memory_size : element->file_size;
    int64_t to_size = to_file ? element->file_size : element->memory_size;
    int64_t low_byte = to_file || IS_BIG_ENDIAN ? to_size - 1 : 0;

    for (int64_t i = 0; i < c.count; i++) {
        char *to = c.to + i * c.to_stride;
        if (to_size > 1)
            memset(to, 0, (size_t)to_size);
        to[low_byte] = (char)is_true(c.from + i * c.from_stride, from_size);
    }
}

#ifdef __SIZEOF_FLOAT128__
__extension__ typedef __float128 binary128;

/* An x87 value uses 10 of its bytes. The rest are zeroed, so that reads are deterministic. */
enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

static void swap_binary128(void *to, const void *from)
{
    swap_values(
        (struct strided_copy){to, from, MAX_VALUE_BYTES, MAX_VALUE_BYTES, MAX_VALUE_BYTES, 1},
        COPY_CACHED);
}

static int convert_extended(enum conversion_direction direction, struct strided_copy c)
{
    for (int64_t i = 0; i < c.count; i++) {
        char *to = c.to + i * c.to_stride;
        const char *from = c.from + i * c.from_stride;
        long double narrow;
        binary128 wide;

        if (direction == TO_FILE) {
            memcpy(&narrow, from, sizeof narrow);
            wide = narrow;
            swap_binary128(to, &wide);
        } else {
            swap_binary128(&wide, from);
            narrow = (long double)wide;
            if (isinf(narrow) && narrow != wide)
                return ERANGE;
            memset(to, 0, sizeof narrow);
            memcpy(to, &narrow, LONG_DOUBLE_BYTES);
        }
    }
    return 0;
}
#endif

bool element_is_convertible(const struct element *element)
{
    int64_t size = element->memory_size;
    switch (element->encoding) {
    case ENCODING_BITWISE:
        return size == element->file_size && size > 0 && size <= MAX_VALUE_BYTES &&
               (size & (size - 1)) == 0;
    case ENCODING_SIGNED:
    case ENCODING_UNSIGNED:
        return size > 0 && size <= 8 && element->file_size <= 8;
    case ENCODING_LOGICAL:
        return size > 0;
#ifdef __SIZEOF_FLOAT128__
    case ENCODING_EXTENDED:
        return size == sizeof(long double) && element->file_size == MAX_VALUE_BYTES;
#endif
    default:
        return false;
    }
}

bool element_is_unchanged(const struct element *element)
{
    return element->encoding == ENCODING_BITWISE && (IS_BIG_ENDIAN || element->file_size == 1);
}

static int convert_values(const struct element *element, enum conversion_direction direction,
                          struct items values, enum copy_mode mode)
{
    struct strided_copy copy = make_strided_copy(direction, values, element->file_size);
    switch (element->encoding) {
    case ENCODING_SIGNED:
    case ENCODING_UNSIGNED:
        return direction == TO_FILE ? resize_element(element, TO_FILE, copy)
                                    : resize_element(element, TO_MEMORY, copy);
    case ENCODING_LOGICAL:
        convert_logical(element, direction, copy);
        return 0;
#ifdef __SIZEOF_FLOAT128__
    case ENCODING_EXTENDED:
        return convert_extended(direction, copy);
#endif
    default:
        swap_values(copy, mode);
        return 0;
    }
}

int element_convert(const struct element *element, enum conversion_direction direction,
                    struct items items, enum copy_mode mode)
{
    int errnum = 0;
    if (items.memory_stride == element->parts * element->memory_size &&
        items.file_stride == element->parts * element->file_size)
        return convert_values(element, direction,
                              (struct items){items.memory, items.file, element->memory_size,
                                             element->file_size, items.count * element->parts},
                              mode);
    for (int part = 0; part < element->parts && !errnum; part++) {
        errnum = convert_values(element, direction, items, mode);
        items.memory += element->memory_size;
        items.file += element->file_size;
    }
    return errnum;
}
