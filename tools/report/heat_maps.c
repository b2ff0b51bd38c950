/* heat_maps.c - the plots that have a row for each rank: over time, and over a file's offsets. */
#include "tools/report/arena.h"
#include "tools/report/plots.h"
#include "tools/report/text.h"
#include <math.h>

enum {
    MAX_ROWS = 32,
    MAX_COLUMNS = 120,
    SHADES = 5,
    LEFT = 84, /* margin for the ranks' labels */
    RIGHT = 8,
    TOP = 20,
    BOTTOM = 22,
    TICKS = 4
};

struct map {
    int ranks, rows, columns;
    double end; /* of the horizontal axis, which starts at 0 */
    double cells[MAX_ROWS][MAX_COLUMNS];
};

static double get_overlap(double from, double to, int cell)
{
    return fmin(to, cell + 1) - fmax(from, cell);
}

static int get_row(const struct map *map, int rank)
{
    return (int)((int64_t)rank * map->rows / map->ranks);
}

static int get_first_rank(const struct map *map, int row)
{
    return (int)(((int64_t)row * map->ranks + map->rows - 1) / map->rows);
}

/* Spreads an amount evenly over a band's ranks and over [from, to) of the axis. */
static void distribute_amount(struct map *map, const struct band *band, double from, double to,
                              double amount)
{
    from = fmax(0, from / map->end * map->columns);
    to = fmin(map->columns, to / map->end * map->columns);
    if (!amount || to <= from)
        return;
    double density = amount / (to - from) / (band->last + 1 - band->first);
    for (int row = get_row(map, band->first); row <= get_row(map, band->last); row++) {
        int first = get_first_rank(map, row), after = get_first_rank(map, row + 1);
        double share = (fmin(after, band->last + 1) - fmax(first, band->first)) / (after - first);
        for (int column = (int)from; column < to; column++)
            map->cells[row][column] += density * share * get_overlap(from, to, column);
    }
}

static double get_max_cell(const struct map *map)
{
    double maximum = 0;
    for (int row = 0; row < map->rows; row++)
        for (int column = 0; column < map->columns; column++)
            maximum = fmax(maximum, map->cells[row][column]);
    return maximum;
}

/* Any amount gets at least the palest shade, so that short calls stay visible. */
static int get_shade(double amount, double full_scale)
{
    return amount > full_scale * 1e-9 ? (int)fmin(SHADES, floor(amount / full_scale * SHADES) + 1)
                                      : 0;
}

/* One path for each shade, with one rectangle for each run of equal cells. */
static void draw_shade(FILE *out, const struct map *map, double full_scale, int shade)
{
    fprintf(out, "<path fill-opacity=\"%.2f\" d=\"", 0.1 + 0.9 * shade / SHADES);
    for (int row = 0; row < map->rows; row++)
        for (int column = 0; column < map->columns; column++) {
            int start = column;
            while (column < map->columns && get_shade(map->cells[row][column], full_scale) == shade)
                column++;
            if (column > start)
                fprintf(out, "M%d %dh%dv.9H%dz", start, row, column - start, start);
        }
    fputs("\"/>", out);
}

static void draw_rank_labels(FILE *out, const struct map *map, int height)
{
    double row_height = (double)height / map->rows;
    for (int row = 0; row < map->rows; row += (int)ceil(14 / row_height))
        fprintf(out, "<text x=\"%d\" y=\"%.0f\" text-anchor=\"end\">rank %d</text>", LEFT - 6,
                TOP + (row + 0.45) * row_height + 4, get_first_rank(map, row));
}

struct style {
    const char *title;
    enum activity activity;
    int width;
    double full_scale; /* the amount that gets the darkest shade */
    const char *(*format_tick)(double value);
};

static void draw_map(FILE *out, const struct map *map, const struct style *style)
{
    int width = style->width - LEFT - RIGHT, height = (int)fmin(map->rows * 18, 96);
    fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", style->width,
            TOP + height + BOTTOM, style->title);
    fprintf(out, "<text class=\"title\" x=\"%d\" y=\"13\">%s</text>", LEFT, style->title);
    fprintf(out, "<rect class=\"ground\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", LEFT, TOP,
            width, height);
    fprintf(out, "<g class=\"cells %s\" transform=\"translate(%d %d) scale(%.4f %.4f)\">",
            activity_names[style->activity], LEFT, TOP, (double)width / map->columns,
            (double)height / map->rows);
    for (int shade = 1; shade <= SHADES; shade++)
        draw_shade(out, map, style->full_scale, shade);
    fputs("</g>", out);
    draw_rank_labels(out, map, height);
    for (int tick = 0; tick <= TICKS; tick++) {
        int x = LEFT + width * tick / TICKS;
        const char *anchor = tick == 0 ? "start" : tick == TICKS ? "end" : "middle";
        fprintf(out, "<path class=\"tick\" d=\"M%d %dv4\"/>", x, TOP + height);
        fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"%s\">%s</text>", x, TOP + height + 16,
                anchor, tick ? style->format_tick(map->end * tick / TICKS) : "0");
    }
    fputs("</svg>\n", out);
}

static struct map *create_map(const struct job *job, int max_rows, int columns, double end)
{
    struct map *map = arena_alloc(1, sizeof *map);
    map->ranks = job->ranks;
    map->rows = job->ranks < max_rows ? job->ranks : max_rows;
    map->columns = columns;
    map->end = end;
    return map;
}

/* Ranks start at different times. Unix time aligns them, unless the clock skew is large. */
static void add_times(struct map *map, const struct job *job, const struct record *record,
                      enum activity activity)
{
    bool fits = record->closed - job->started <= job->seconds;
    double origin = fits ? job->started : record->process.started;
    double opened = record->opened - origin, closed = record->closed - origin;
    for (const struct band *band = record->bands; band < record->bands + record->band_count; band++)
        for (int bin = 0; bin < TIME_BINS; bin++) {
            double from = opened + bin * record->time_bin, to = from + record->time_bin;
            distribute_amount(map, band, from, closed > from ? fmin(to, closed) : to,
                              band->seconds[activity][bin]);
        }
}

void plot_timeline(FILE *out, const struct job *job)
{
    static const struct style styles[] = {
        {.title = "Writing", ACTIVITY_WRITE},
        {.title = "Reading", ACTIVITY_READ},
        {.title = "Open, close, sync, size and view", ACTIVITY_OTHER}};
    for (size_t i = 0; i < LENGTH(styles); i++) {
        struct style style = styles[i];
        struct map *map = create_map(job, MAX_ROWS, MAX_COLUMNS, job->seconds);
        for (const struct record *record = job->records; record; record = record->next_in_job)
            add_times(map, job, record, style.activity);
        style.width = 960;
        style.full_scale = job->seconds / MAX_COLUMNS;
        style.format_tick = format_seconds;
        if (get_max_cell(map) > 0)
            draw_map(out, map, &style);
    }
}

/* Bins are powers of two wide, so those of a smaller file fit into the largest file's. */
static void find_axis(const struct group *group, double *bin_width, double *end)
{
    for (const struct record *record = group->records; record; record = record->next_in_group)
        for (size_t band = 0; band < record->band_count; band++)
            for (int bin = 0; bin < OFFSET_BINS; bin++) {
                const struct band *item = &record->bands[band];
                if (item->bytes[BRIO_READ][bin] == 0 && item->bytes[BRIO_WRITE][bin] == 0)
                    continue;
                *bin_width = fmax(*bin_width, record->offset_bin);
                *end = fmax(*end, (bin + 1) * record->offset_bin);
            }
}

void plot_pattern(FILE *out, const struct job *job, const struct group *group,
                  enum brio_direction direction)
{
    double bin_width = 0, end = 0;
    find_axis(group, &bin_width, &end);
    if (!end)
        return;
    int columns = (int)ceil(end / bin_width);
    struct map *map = create_map(job, MAX_BANDS, columns, columns * bin_width);
    for (const struct record *record = group->records; record; record = record->next_in_group)
        for (size_t band = 0; band < record->band_count; band++)
            for (int bin = 0; bin < OFFSET_BINS; bin++)
                distribute_amount(map, &record->bands[band], bin * record->offset_bin,
                                  (bin + 1) * record->offset_bin,
                                  record->bands[band].bytes[direction][bin]);
    struct style style = {direction == BRIO_WRITE ? "Written, by offset" : "Read, by offset",
                          (enum activity)direction, 470, get_max_cell(map), format_bytes};
    if (style.full_scale > 0)
        draw_map(out, map, &style);
}
