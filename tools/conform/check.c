/* check.c - run one check, and reduce its outcome over the ranks. */
#include "tools/conform/check.h"
#include "tools/conform/job.h"
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct check *current_check;
static struct check_status status;
static char context[100];
static jmp_buf early_exit;

const void *get_check_argument(void)
{
    return current_check->argument;
}

void set_context(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
}

/* The first failure is kept, since it is usually the cause of the others. */
__attribute__((format(printf, 2, 0))) static void
record_outcome(enum outcome outcome, const char *format, va_list arguments)
{
    if (status.outcome >= outcome)
        return;
    status.outcome = outcome;
    int used = snprintf(status.detail, DETAIL_SIZE, "rank %d on %.64s: %s%s", job.rank, job.host,
                        context, *context ? ": " : "");
    vsnprintf(status.detail + used, (size_t)(DETAIL_SIZE - used), format, arguments);
    for (char *cursor = status.detail; (cursor = strpbrk(cursor, "\n\r\t"));)
        *cursor = ' ';
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_outcome(FAILED, format, arguments);
    va_end(arguments);
}

void record_weakness(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record_outcome(FINDING, format, arguments);
    va_end(arguments);
}

void require_no_failure(void)
{
    if (job_any(status.outcome == FAILED))
        longjmp(early_exit, 1);
}

void skip_unless(bool condition, const char *reason)
{
    if (!job_any(!condition))
        return;
    if (status.outcome == PASSED) {
        status.outcome = SKIPPED;
        snprintf(status.detail, DETAIL_SIZE, "%s", reason);
    }
    longjmp(early_exit, 1);
}

/* Of the ranks with the worst outcome, the lowest broadcasts its status. */
static void reduce_status(void)
{
    long long worst = job_max((long long)status.outcome * job.ranks + (job.last - job.rank));
    if (worst / job.ranks != PASSED)
        job_broadcast(&status, sizeof status, job.last - (int)(worst % job.ranks));
}

struct check_status check_run(const struct check *check)
{
    current_check = check;
    status = (struct check_status){.outcome = PASSED};
    context[0] = '\0';
    if (setjmp(early_exit) == 0)
        current_check->run();
    reduce_status();
    return status;
}
