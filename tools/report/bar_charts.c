/* bar_charts.c - the plots of where the time went and of the calls' sizes. */
#include "tools/report/arena.h"
#include "tools/report/overview.h"
#include "tools/report/plots.h"
#include "tools/report/text.h"
#include <math.h>

enum { WIDTH = 310, ROW = 20, TOP = 22, HEIGHT = TOP + BRIO_SIZE_CLASSES * ROW + 22 };

static void begin_chart(FILE *out, const char *title)
{
    fprintf(out,
            "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">"
            "<text class=\"title\" y=\"13\">%s</text>",
            WIDTH, HEIGHT, title, title);
}

static void draw_text(FILE *out, double x, int y, const char *anchor, const char *text)
{
    fprintf(out, "<text x=\"%.0f\" y=\"%d\" text-anchor=\"%s\">", x, y + 11, anchor);
    print_html(out, text);
    fputs("</text>", out);
}

/* Returns the bar's right end. */
static double draw_bar(FILE *out, const char *class, double x, int y, double length)
{
    length = length > 0 ? fmax(length, 1) : 0;
    if (length > 0)
        fprintf(out, "<rect class=\"%s\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"13\"/>", class,
                x, y, length);
    return x + length;
}

void plot_parts(FILE *out, const struct job *job)
{
    const double *parts = job->totals.rank_seconds;
    double total_seconds = 0;
    for (int part = 0; part < PART_COUNT; part++)
        total_seconds += parts[part];
    begin_chart(out, "Where the time went, for the mean rank");
    for (int part = 0; part < PART_COUNT; part++) {
        int y = TOP + part * 35;
        draw_text(out, 0, y, "start",
                  arena_printf("%s: %s, %s", part_names[part],
                               format_seconds(parts[part] / job->ranks),
                               format_percent(parts[part], total_seconds)));
        draw_bar(out, "ground", 0, y + 16, WIDTH - 20);
        draw_bar(out, "other", 0, y + 16,
                 total_seconds > 0 ? (WIDTH - 20) * parts[part] / total_seconds : 0);
    }
    fputs("</svg>\n", out);
}

void plot_sizes(FILE *out, const struct totals *totals, enum brio_direction direction)
{
    enum { LEFT = 70, MAX_BAR_LENGTH = 160 };
    static const char *const labels[BRIO_SIZE_CLASSES] = {"< 512 B", "< 4 KiB",  "< 64 KiB",
                                                          "< 1 MiB", "< 16 MiB", "larger"};
    const struct access *kinds = totals->direction[direction].kind;
    const double *independent = kinds[BRIO_INDEPENDENT].sizes;
    const double *collective = kinds[BRIO_COLLECTIVE].sizes;
    const char *filled = activity_names[direction], *hollow = arena_printf("%s hollow", filled);
    double maximum = 0;
    for (int size = 0; size < BRIO_SIZE_CLASSES; size++)
        maximum = fmax(maximum, independent[size] + collective[size]);
    if (!maximum)
        return;
    begin_chart(out, direction == BRIO_WRITE ? "Writes, by size" : "Reads, by size");
    int y = TOP;
    for (int size = 0; size < BRIO_SIZE_CLASSES; size++, y += ROW) {
        draw_text(out, LEFT - 6, y, "end", labels[size]);
        double x = draw_bar(out, filled, LEFT, y, MAX_BAR_LENGTH * independent[size] / maximum);
        x = draw_bar(out, hollow, x, y, MAX_BAR_LENGTH * collective[size] / maximum);
        draw_text(out, x + 5, y, "start", format_number(independent[size] + collective[size]));
    }
    y += 4;
    draw_text(out, draw_bar(out, filled, LEFT, y, 13) + 5, y, "start", "independent");
    draw_text(out, draw_bar(out, hollow, LEFT + 110, y, 13) + 5, y, "start", "collective");
    fputs("</svg>\n", out);
}
