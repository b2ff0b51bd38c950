/* page.c - the results of brio compare as one page of HTML that has no script and loads nothing. */
#include "tools/compare/comparison.h"
#include "tools/report/arena.h"
#include "tools/report/html.h"
#include "tools/report/text.h"
#include <math.h>

enum { LABEL_WIDTH = 150, BAR_WIDTH = 560, CHART_WIDTH = 920, ROW_HEIGHT = 34, BAR_HEIGHT = 24 };

/* A bar for each side's median, with a circle for each run. `scale` is in pixels per second. */
static void print_chart(FILE *out, const struct comparison *comparison, int metric, double scale)
{
    fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n", CHART_WIDTH,
            SIDE_COUNT * ROW_HEIGHT, metric_names[metric]);
    for (int side = 0; side < SIDE_COUNT; side++) {
        struct spread spread = compute_spread(comparison, metric, side);
        int top = side * ROW_HEIGHT, middle = top + BAR_HEIGHT / 2;
        const char *class = side == SIDE_BRIO ? "write" : "read";
        fprintf(out, "<text x=\"0\" y=\"%d\">%s</text>\n", middle + 4, side_names[side]);
        fprintf(out, "<rect class=\"%s\" x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\"/>\n", class,
                LABEL_WIDTH, top, fmax(1, spread.median * scale), BAR_HEIGHT);
        for (int run = 0; run < comparison->runs_per_side; run++)
            fprintf(out, "<circle class=\"other hollow\" cx=\"%.1f\" cy=\"%d\" r=\"4\"/>\n",
                    LABEL_WIDTH + comparison->seconds[metric][side][run] * scale, middle);
        fprintf(out, "<text x=\"%.1f\" y=\"%d\">%s</text>\n", LABEL_WIDTH + spread.max * scale + 12,
                middle + 4, format_spread(spread));
    }
    fputs("</svg>\n", out);
}

void print_comparison_page(FILE *out, const struct comparison *comparison)
{
    const char *title = arena_printf("Brio and the MPI's own MPI-IO: %s", comparison->command);
    print_page_start(out, title);
    print_element(out, "p", NULL, arena_printf("%s.", comparison->transfers));
    for (int metric = 0; metric < METRIC_COUNT; metric++) {
        double max_seconds = fmax(compute_spread(comparison, metric, SIDE_BUILTIN).max,
                                  compute_spread(comparison, metric, SIDE_BRIO).max);
        print_element(
            out, "h2", NULL,
            arena_printf("%s: %s", metric_names[metric], format_gain(comparison, metric)));
        print_chart(out, comparison, metric, BAR_WIDTH / fmax(max_seconds, 1e-9));
    }
    print_element(out, "p", "note",
                  arena_printf("A bar is the median of %d runs, and a circle is one run. The time "
                               "in I/O is the slowest rank's; the whole job includes its launch.",
                               comparison->runs_per_side));
    print_element(out, "h2", NULL, arena_printf("Files: %s", comparison->outputs.summary));
    for (size_t index = 0; index < comparison->outputs.detail_count; index++)
        print_element(out, "p", NULL, comparison->outputs.details[index]);
    fputs("</body></html>\n", out);
}
