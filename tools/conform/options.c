/* options.c - the command line. */
#include "tools/conform/options.h"
#include "adio/base/launcher_rank.h"
#include "brio.h"
#include <getopt.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_TIMEOUT_SECONDS = 60, MAX_TIMEOUT_SECONDS = 1000000 };

struct options options = {.timeout = DEFAULT_TIMEOUT_SECONDS};

static const char help[] =
    "Usage: mpiexec -n RANKS brio-conform [OPTION]... DIR\n"
    "Find out whether MPI-IO is safe on the filesystem that holds DIR, and with which\n"
    "settings. Place the ranks on at least two nodes to test a shared filesystem.\n"
    "\n"
    "  --list             list the checks and their sections of MPI 4.1; run none\n"
    "  --only PATTERN     run the checks whose name or section matches this regular\n"
    "                     expression; repeatable\n"
    "  --skip PATTERN     leave out the checks that match; repeatable\n"
    "  --driver NAME      force a driver: one of Brio's, or NAME.so in BRIO_DRIVER_PATH\n"
    "  --hint KEY=VALUE   open every file with this hint; repeatable\n"
    "  --builtin          test the MPI library's own MPI-IO instead of Brio\n"
    "  --threads          run under MPI_THREAD_MULTIPLE, with the checks that need it\n"
    "  --timeout SECONDS  time limit for each check (default 60)\n"
    "  --json FILE        also write the results as JSON\n"
    "  --junit FILE       also write the results as JUnit XML\n"
    "  --help             show this text\n"
    "  --version          show Brio's version\n"
    "\n"
    "The checks work in a new subdirectory of DIR, which is removed afterwards.\n"
    "Exit status: 0 if no check failed, 1 if one did, 2 if they could not be started.\n";

bool is_launcher_rank_zero(void)
{
    return launcher_get_rank() <= 0;
}

void usage_error(const char *format, ...)
{
    /* If another rank failed first, the launcher could stop rank 0 before it had printed. */
    if (!is_launcher_rank_zero())
        exit(EXIT_SUCCESS);
    va_list arguments;
    va_start(arguments, format);
    fputs("brio-conform: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\nTry 'brio-conform --help'.\n", stderr);
    va_end(arguments);
    exit(EXIT_USAGE);
}

static _Noreturn void print_and_exit(const char *prefix, const char *suffix)
{
    if (is_launcher_rank_zero())
        printf("%s%s", prefix, suffix);
    exit(EXIT_SUCCESS);
}

static void compile_pattern(regex_t *regex, const char *pattern)
{
    int code = regcomp(regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (code != 0) {
        char message[128];
        regerror(code, regex, message, sizeof message);
        usage_error("'%s' is not a regular expression: %s", pattern, message);
    }
}

static bool any_matches(const struct repeated *patterns, const char *name, const char *section)
{
    bool found = false;
    for (int i = 0; i < patterns->count; i++) {
        regex_t regex;
        compile_pattern(&regex, patterns->values[i]);
        found |= regexec(&regex, name, 0, NULL, 0) == 0;
        found |= regexec(&regex, section, 0, NULL, 0) == 0;
        regfree(&regex);
    }
    return found;
}

bool options_select(const char *name, const char *section)
{
    bool skipped = any_matches(&options.skip, name, section);
    return (options.only.count == 0 || any_matches(&options.only, name, section)) && !skipped;
}

static void append(struct repeated *list, const char *value)
{
    if (list->count == MAX_REPEATS)
        usage_error("an option can be given at most %d times", MAX_REPEATS);
    list->values[list->count++] = value;
}

/* Only an open can tell whether the driver exists, since it may be a loadable one. */
static const char *validate_driver(const char *name)
{
    if (*name == '\0' || strlen(name) >= DRIVER_NAME_SIZE)
        usage_error("--driver needs a name of 1 to %d characters", DRIVER_NAME_SIZE - 1);
    return name;
}

static const char *validate_hint(const char *hint)
{
    size_t key = strcspn(hint, "=");
    if (key == 0 || hint[key] == '\0' || hint[key + 1] == '\0')
        usage_error("--hint needs KEY=VALUE, not '%s'", hint);
    if (key >= MPI_MAX_INFO_KEY || strlen(hint + key + 1) >= MPI_MAX_INFO_VAL)
        usage_error("the hint '%s' is too long for this MPI", hint);
    return hint;
}

static int parse_timeout(const char *text)
{
    char *end;
    long seconds = strtol(text, &end, 10);
    if (*end != '\0' || seconds < 1 || seconds > MAX_TIMEOUT_SECONDS)
        usage_error("--timeout needs a positive number of seconds, not '%s'", text);
    return (int)seconds;
}

static void parse_option(int letter, const char *argument)
{
    switch (letter) {
    case 'l':
        options.list = true;
        break;
    case 'o':
        append(&options.only, optarg);
        break;
    case 's':
        append(&options.skip, optarg);
        break;
    case 'd':
        options.driver = validate_driver(optarg);
        break;
    case 'i':
        append(&options.hints, validate_hint(optarg));
        break;
    case 'b':
        options.builtin = true;
        break;
    case 'm':
        options.threads = true;
        break;
    case 't':
        options.timeout = parse_timeout(optarg);
        break;
    case 'j':
        options.json = optarg;
        break;
    case 'u':
        options.junit = optarg;
        break;
    case 'h':
        print_and_exit(help, "");
    case 'v':
        print_and_exit("brio-conform ", BRIO_VERSION "\n");
    case ':':
        usage_error("%s needs a value", argument);
    default:
        if (optopt && strncmp(argument, "--", 2) != 0)
            usage_error("unknown option '-%c'", optopt);
        usage_error("unknown option '%s'", argument);
    }
}

void options_parse(int argc, char **argv)
{
    static const struct option long_options[] = {
        {"list", no_argument, NULL, 'l'},
        {"only", required_argument, NULL, 'o'},
        {"skip", required_argument, NULL, 's'},
        {"driver", required_argument, NULL, 'd'},
        {"hint", required_argument, NULL, 'i'},
        {"builtin", no_argument, NULL, 'b'},
        {"threads", no_argument, NULL, 'm'},
        {"timeout", required_argument, NULL, 't'},
        {"json", required_argument, NULL, 'j'},
        {"junit", required_argument, NULL, 'u'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    int letter;
    while ((letter = getopt_long(argc, argv, ":h", long_options, NULL)) != -1)
        parse_option(letter, argv[optind - 1]);
    if (options.builtin && options.driver)
        usage_error("--driver picks one of Brio's drivers, so it cannot go with --builtin");
    if (argc - optind > 1)
        usage_error("one directory at a time: '%s' is one too many", argv[optind + 1]);
    if (optind == argc && !options.list)
        usage_error("name the directory to test");
    options.directory = argv[optind];
}
