/* results.c - the table and the JSON of brio-bench. */
#include "adio/report/json.h"
#include "tools/bench/session.h"
#include <err.h>
#include <math.h>

const char *const side_names[] = {"the MPI's own MPI-IO", "Brio"};
static const char *const status_names[] = {"not run", "correct", "wrong data", "failed"};

static bool has_both_times(const struct workload_result *result)
{
    return result->sides[SIDE_BUILTIN].status == STATUS_CORRECT &&
           result->sides[SIDE_BRIO].status == STATUS_CORRECT;
}

static double get_speedup(const struct workload_result *result)
{
    return result->sides[SIDE_BUILTIN].median / result->sides[SIDE_BRIO].median;
}

static void print_row(const struct workload_result *result)
{
    const struct side_result *builtin = &result->sides[SIDE_BUILTIN];
    const struct side_result *brio = &result->sides[SIDE_BRIO];
    printf("%-20s %8.3f %4ld %9.2f", result->name, (double)result->bytes / MIB,
           result->repetition_count, result->posix_seconds * 1e3);
    for (const struct side_result *side = builtin; side <= brio; side++)
        if (side->status == STATUS_CORRECT)
            printf(" %10.2f", side->median * 1e3);
        else
            printf(" %10s", status_names[side->status]);
    bool is_clear =
        result->repetition_count > 1 && (brio->max < builtin->min || builtin->max < brio->min);
    if (has_both_times(result))
        printf(" %8.2f%s", get_speedup(result), is_clear ? "" : " ~");
    putchar('\n');
}

static void print_table(const struct session *session)
{
    int measured_count = 0, skipped_count = 0;
    double log_sum = 0;
    printf("Brio " PACKAGE_VERSION " and the MPI-IO of %s; %s; ranks: %d; nodes: %d\n"
           "Median milliseconds from open to close. POSIX is contiguous pread or pwrite.\n\n"
           "%-20s %8s %4s %9s %10s %10s %8s\n",
           session->mpi_version, session->directory, session->rank_count, session->node_count,
           "workload", "MiB", "runs", "POSIX", "MPI's own", "Brio", "speedup");
    for (int index = 0; index < session->workload_count; index++) {
        const struct workload_result *result = &session->results[index];
        if (result->repetition_count)
            print_row(result);
        else
            skipped_count++;
        if (has_both_times(result)) {
            log_sum += log(get_speedup(result));
            measured_count++;
        }
    }
    puts("\n~ marks a single run, or ranges that overlap.");
    if (measured_count)
        printf("Brio's speedup is %.2f, as the geometric mean of %d workload%s.\n",
               exp(log_sum / measured_count), measured_count, measured_count > 1 ? "s" : "");
    if (skipped_count)
        printf("Not run: %d of %d workloads, with --time %ld.\n", skipped_count,
               session->workload_count, session->time_limit_seconds);
}

static void add_seconds(struct json *json, const char *key, double seconds)
{
    json_add_number(json, key, (uint64_t)(seconds * 1e9));
}

static void add_workload(struct json *json, const struct workload_result *result)
{
    json_begin(json, NULL, '{');
    json_add_string(json, "name", result->name);
    json_add_number(json, "bytes", (uint64_t)result->bytes);
    json_add_number(json, "runs", (uint64_t)result->repetition_count);
    add_seconds(json, "posix_nanoseconds", result->posix_seconds);
    for (int index = 0; index < SIDE_COUNT; index++) {
        const struct side_result *side = &result->sides[index];
        json_begin(json, index == SIDE_BRIO ? "brio" : "builtin", '{');
        json_add_string(json, "status", status_names[side->status]);
        if (side->status == STATUS_CORRECT) {
            add_seconds(json, "min_nanoseconds", side->min);
            add_seconds(json, "median_nanoseconds", side->median);
            add_seconds(json, "max_nanoseconds", side->max);
        }
        json_end(json, '}');
    }
    json_end(json, '}');
}

static bool write_json(const struct session *session, const char *interruption)
{
    struct json json = {.out = fopen(session->json_path, "wxe")};
    if (!json.out)
        return false;
    json_begin(&json, NULL, '{');
    json_add_string(&json, "brio_version", PACKAGE_VERSION);
    json_add_string(&json, "mpi", session->mpi_version);
    json_add_string(&json, "directory", session->directory);
    json_add_number(&json, "ranks", (uint64_t)session->rank_count);
    json_add_number(&json, "nodes", (uint64_t)session->node_count);
    json_add_boolean(&json, "cold", session->is_cold);
    json_add_boolean(&json, "interrupted", interruption != NULL);
    json_begin(&json, "workloads", '[');
    for (int index = 0; index < session->workload_count; index++)
        add_workload(&json, &session->results[index]);
    bool is_written = fputs("]}\n", json.out) >= 0 && !ferror(json.out);
    return fclose(json.out) == 0 && is_written;
}

bool report_results(struct session *session, const char *interruption)
{
    if (session->current_workload < 0 || atomic_exchange(&session->is_reported, true))
        return true;
    bool is_written = write_json(session, interruption);
    if (!is_written)
        warn("cannot write %s", session->json_path);
    print_table(session);
    if (interruption)
        printf("%s during %s on %s.\n", interruption,
               session->results[session->current_workload].name, side_names[session->current_side]);
    if (is_written)
        printf("The results are in %s.\n", session->json_path);
    return fflush(stdout) == 0 && is_written;
}
