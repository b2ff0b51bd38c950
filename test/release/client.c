/*
 * client.c - a program as it was compiled for release 1.1. Needs two ranks.
 *
 *   client RELEASE
 *
 * Tries each line of RELEASE/settings.txt, reads the files that the release wrote, and writes the
 * same data into the working directory. With LINKED defined it also calls Brio's own functions,
 * through the release's header.
 */
#include "test/release/1.1/brio.h"
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NEW_FILE (MPI_MODE_CREATE | MPI_MODE_RDWR)
#define CHECK(condition) ((condition) ? (void)0 : fail("%s does not hold", #condition))
#define OK(call) CHECK((call) == MPI_SUCCESS)

static int rank;
static char context[256];

__attribute__((format(printf, 1, 2))) static _Noreturn void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(stderr, "FAIL: %s: ", context);
    (void)vfprintf(stderr, format, arguments);
    (void)fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

/* NULL if the file does not report the key. */
static const char *get_hint(MPI_File file, const char *key)
{
    static char value[MPI_MAX_INFO_VAL + 1];
    MPI_Info info;
    int is_set;
    OK(MPI_File_get_info(file, &info));
    OK(MPI_Info_get(info, key, MPI_MAX_INFO_VAL - 1, value, &is_set));
    OK(MPI_Info_free(&info));
    return is_set ? value : NULL;
}

static MPI_File open_file(const char *name, int amode, MPI_Info info)
{
    MPI_File file;
    OK(MPI_File_open(MPI_COMM_WORLD, name, amode, info, &file));
    CHECK(get_hint(file, "brio_version"));
    return file;
}

static void expect_reported(MPI_File file, const char *key, const char *expected)
{
    const char *value = get_hint(file, key);
    if (!value || (expected && strcmp(value, expected) != 0))
        fail("%s is %s", key, value ? value : "not reported");
}

static MPI_File open_with(const char *kind, const char *key, const char *value)
{
    char name[64];
    MPI_Info info;
    OK(MPI_Info_create(&info));
    if (strcmp(kind, "hint") == 0)
        OK(MPI_Info_set(info, key, value));
    if (strcmp(kind, "variable") == 0)
        CHECK(setenv(key, value, 1) == 0);
    (void)snprintf(name, sizeof name, "%ssetting", strcmp(kind, "prefix") == 0 ? key : "");
    MPI_File file = open_file(name, NEW_FILE | MPI_MODE_DELETE_ON_CLOSE, info);
    CHECK(access("setting", F_OK) == 0 && unsetenv(key) == 0);
    OK(MPI_Info_free(&info));
    return file;
}

static void test_setting(char *remainder)
{
    const char *kind = strsep(&remainder, " ");
    char *value = strsep(&remainder, " ");
    CHECK(value);
    const char *key = strsep(&value, "=");
    MPI_File file = open_with(kind, key, value);
    if (!remainder || !strstr(remainder, "brio_ignored_hints"))
        CHECK(!get_hint(file, "brio_ignored_hints"));
    if (!remainder)
        expect_reported(file, key, value);
    while ((value = strsep(&remainder, " "))) {
        key = strsep(&value, "=");
        expect_reported(file, key, value);
    }
    OK(MPI_File_close(&file));
}

static void test_settings(const char *release)
{
    char line[FILENAME_MAX];
    int setting_count = 0;
    (void)snprintf(line, sizeof line, "%s/settings.txt", release);
    FILE *list = fopen(line, "r");
    CHECK(list);
    while (fgets(line, sizeof line, list)) {
        line[strcspn(line, "#\n")] = '\0';
        if (!*line)
            continue;
        (void)snprintf(context, sizeof context, "%.200s", line);
        test_setting(line);
        setting_count++;
    }
    CHECK(fclose(list) == 0 && setting_count > 0);
}

/* One of each kind of conversion. The bytes of a long double in memory differ between machines. */
struct record {
    char letter;
    bool boolean;
    short small;
    wchar_t wide;
    int number;
    long large;
    unsigned long positive;
    long long huge;
    float single;
    double real;
    double _Complex pair;
    long double extended;
};
enum { MEMBERS = 12, RECORDS = 3 };

static MPI_Datatype make_record_type(int members)
{
#define AT(member) offsetof(struct record, member)
    const MPI_Aint displacements[] = {AT(letter), AT(boolean), AT(small),    AT(wide),
                                      AT(number), AT(large),   AT(positive), AT(huge),
                                      AT(single), AT(real),    AT(pair),     AT(extended)};
    const MPI_Datatype types[] = {MPI_CHAR,
                                  MPI_C_BOOL,
                                  MPI_SHORT,
                                  MPI_WCHAR,
                                  MPI_INT,
                                  MPI_LONG,
                                  MPI_UNSIGNED_LONG,
                                  MPI_LONG_LONG,
                                  MPI_FLOAT,
                                  MPI_DOUBLE,
                                  MPI_C_DOUBLE_COMPLEX,
                                  MPI_LONG_DOUBLE};
    const int ones[MEMBERS] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    MPI_Datatype members_type, type;
    OK(MPI_Type_create_struct(members, ones, displacements, types, &members_type));
    OK(MPI_Type_create_resized(members_type, 0, sizeof(struct record), &type));
    OK(MPI_Type_commit(&type));
    OK(MPI_Type_free(&members_type));
    return type;
}

/* Member by member, so that the padding stays zero. */
static void fill_record(struct record *record, int i, int members)
{
    record->letter = (char)('a' + i);
    record->boolean = i % 2;
    record->small = (short)(-1234 * i - 1);
    record->wide = 0x20ac + i;
    record->number = -123456789 + i;
    record->large = -2000000000L + i;
    record->positive = 4000000000UL + (unsigned)i;
    record->huge = -0x123456789abcdefLL * (i + 1);
    record->single = 0.15625F * (float)(i + 1);
    record->real = -1e300 / (i + 3);
    record->pair = __builtin_complex(1.5 + i, -2.25);
    record->extended = members == MEMBERS ? (1 + 0x1p-60L) * (i + 1) : 0;
}

static void test_stored_file(const char *release, const char *datarep, int members)
{
    static struct record expected[RECORDS], actual[RECORDS + 1];
    MPI_Datatype type = make_record_type(members);
    MPI_Status status;
    char name[FILENAME_MAX];
    int count;
    memset(actual, 0, sizeof actual);
    for (int i = 0; i < RECORDS; i++)
        fill_record(&expected[i], i, members);

    (void)snprintf(context, sizeof context, "%s.dat", datarep);
    MPI_File file = open_file(context, NEW_FILE, MPI_INFO_NULL);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, datarep, MPI_INFO_NULL));
    OK(MPI_File_write_ordered(file, expected + rank, rank ? RECORDS - 1 : 1, type, &status));
    OK(MPI_File_close(&file));

    (void)snprintf(name, sizeof name, "%s/%s.dat", release, datarep);
    file = open_file(name, MPI_MODE_RDONLY, MPI_INFO_NULL);
    OK(MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, datarep, MPI_INFO_NULL));
    OK(MPI_File_read_all(file, actual, RECORDS + 1, type, &status));
    OK(MPI_Get_count(&status, type, &count));
    OK(MPI_File_close(&file));
    OK(MPI_Type_free(&type));
    CHECK(count == RECORDS);
    for (int i = 0; i < RECORDS; i++) {
        CHECK(memcmp((char *)&actual[i], (char *)&expected[i], AT(extended)) == 0);
        CHECK(actual[i].extended == expected[i].extended);
    }
}

#ifdef LINKED
/* Today's struct may be longer. The release's must be its start, and nothing past it may change. */
static void test_brio_functions(void)
{
    static const char data[600];
    struct {
        struct brio_stats stats;
        uint64_t after;
    } guarded = {.after = 1};
    (void)snprintf(context, sizeof context, "brio.h");
    MPI_File file = open_file("counted", NEW_FILE, MPI_INFO_NULL);
    expect_reported(file, "brio_version", brio_version());
    OK(MPI_File_write_at_all(file, rank * (MPI_Offset)sizeof data, data, sizeof data, MPI_CHAR,
                             MPI_STATUS_IGNORE));
    OK(brio_file_stats(file, &guarded.stats, sizeof guarded.stats));
    const struct brio_access_stats *writes = &guarded.stats.access[BRIO_WRITE][BRIO_COLLECTIVE];
    CHECK(writes->calls == 1 && writes->bytes == sizeof data && writes->sizes[1] == 1);
    CHECK(guarded.stats.filesystem_calls <= 2 && guarded.stats.message_bytes == 0 &&
          guarded.after == 1);
    OK(MPI_File_close(&file));
    CHECK(MPI_File_delete("absent", MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE);
    CHECK(strstr(brio_last_error(), "absent"));
}
#endif

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    OK(MPI_Init(&argc, &argv));
    OK(MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    test_settings(argv[1]);
    test_stored_file(argv[1], "native", MEMBERS - 1);
    test_stored_file(argv[1], "internal", MEMBERS);
    test_stored_file(argv[1], "external32", MEMBERS);
#ifdef LINKED
    test_brio_functions();
#endif
    return MPI_Finalize();
}
