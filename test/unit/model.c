/* model.c - random layouts, each with the flat list of its bytes' offsets. */
#include "test/unit/model.h"
#include "test/unit/suites.h"
#include <stdlib.h>

enum { MAX_MODEL_BYTES = 6000 }; /* bytes, beyond which a model stops growing */

static void model_free(struct model *model)
{
    layout_release(model->layout);
    free(model->offsets);
}

static void add_byte(struct model *model, int64_t offset)
{
    if (model->size == 0 || offset < model->low)
        model->low = offset;
    if (model->size == 0 || offset >= model->high)
        model->high = offset + 1;
    model->offsets[model->size++] = offset;
}

static void add_copies(struct model *model, const struct model *child, int64_t offset,
                       int64_t count, int64_t stride)
{
    model->offsets =
        realloc(model->offsets, (size_t)(model->size + count * child->size + 1) * sizeof(int64_t));
    REQUIRE(model->offsets);
    for (int64_t k = 0; k < count; k++)
        for (int64_t i = 0; i < child->size; i++)
            add_byte(model, offset + k * stride + child->offsets[i]);
}

/* Often zero, so that extents merge. */
static int64_t random_gap(struct style style)
{
    return random_in(0, 1) ? 0 : style.grain * random_in(style.ordered ? 0 : -12, 12);
}

static int64_t random_stride(const struct model *child, struct style style)
{
    int64_t stride = child->high - child->low + random_gap(style);
    return !style.ordered && random_in(0, 5) == 0 ? -stride : stride;
}

static struct model random_leaf(struct style style)
{
    int64_t size = style.grain * random_in(1, style.max_length / style.grain);
    struct model model = {.offsets = zeroed_bytes((size_t)size * sizeof(int64_t))};
    while (model.size < size)
        add_byte(&model, model.size);
    REQUIRE(layout_create_bytes(size, &model.layout) == 0);
    return model;
}

static struct model random_model(struct style style, int depth)
{
    if (depth == 0)
        return random_leaf(style);

    struct model model = {0};
    struct model child = random_model(style, depth - 1);
    struct layout_builder builder;
    int64_t blocks = random_in(0, 1) ? 1 : random_in(2, random_in(2, 24));
    bool regular = random_in(0, 3) == 0;
    int64_t count = 0;
    int64_t stride = 0;
    int64_t gap = 0;

    layout_begin(&builder, (size_t)blocks, NULL);
    for (int64_t i = 0; i < blocks && model.size < MAX_MODEL_BYTES; i++) {
        if (i > 0 && !regular && random_in(0, 3) == 0) {
            model_free(&child);
            child = random_model(style, (int)random_in(0, depth - 1));
        }
        if (i == 0 || !regular) {
            count =
                child.size > MAX_MODEL_BYTES / 8 ? 1 : random_in(i == 0, random_in(0, 3) ? 3 : 20);
            stride = random_stride(&child, style);
            gap = random_gap(style);
        }
        int64_t offset = model.high + gap - child.low;
        layout_add(&builder, child.layout, offset, count, stride);
        add_copies(&model, &child, offset, count, stride);
    }
    REQUIRE(layout_finish(&builder, &model.layout) == 0);
    model_free(&child);
    return model;
}

int64_t sample_offset(const struct sample *sample, int64_t position)
{
    const struct model *model = &sample->model;
    return sample->tiling.origin + position / model->size * sample->tiling.extent +
           model->offsets[position % model->size];
}

void sample_make(struct sample *sample, struct style style, int64_t size)
{
    struct model model = random_model(style, (int)random_in(0, 3));
    int64_t max_length = random_in(0, 2) ? 3 * model.size : 20000;

    *sample = (struct sample){
        .model = model,
        .tiling = {model.layout, style.grain * random_in(-50, 50), random_stride(&model, style)},
        .position = style.grain * (random_in(0, 1) ? random_in(0, 2 * model.size) : 0),
        .size = size ? size : style.grain * random_in(1, max_length / style.grain),
        .low = INT64_MAX,
        .high = INT64_MIN};
    for (int64_t i = 0; i < sample->size; i++) {
        int64_t offset = sample_offset(sample, sample->position + i);
        sample->low = offset < sample->low ? offset : sample->low;
        sample->high = offset >= sample->high ? offset + 1 : sample->high;
    }
}

void sample_free(struct sample *sample)
{
    model_free(&sample->model);
}
