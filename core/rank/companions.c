// Counting every pair costs the square of each history's length. So an item has a budget of likes
// to look at, and one with more fans than that pays for estimates its counts from a sample of them.
#include "core/rank/companions.h"

#include <math.h>

#include "core/base/rng.h"
#include "core/math/tally.h"
#include "core/rank/top.h"

enum {
    MOST_COMPANIONS = 32,
    FEWEST_PEOPLE = 2,
    SHRINKAGE = 4,          // people
    WINDOW = 500,           // likes that are read of one history
    TOTAL_BUDGET = 1 << 29, // likes read, over all items
    SMALLEST_BUDGET = 2000, // for one item
    LARGEST_BUDGET = 100000,
    PARTS = 64,
};

typedef struct {
    const Dataset *data;
    size_t budget;
    Scored **found;   // by part: its items' companions, end to end
    uint32_t *counts; // by item
    float ones[WINDOW];
} Work;

// Counts, for every other item, the fans who like that too. Returns how many fans were read.
static size_t count_overlap(const Work *work, Id item, Tally *overlap, Arena *scratch) {
    const Dataset *data = work->data;
    uint32_t n_fans = rows_length(&data->fans, item), n_read = 0;
    Id *fans = arena_copy(scratch, rows_at(&data->fans, item), n_fans, sizeof(Id));
    Rng rng = rng_new(0, item);
    for (size_t spent = 0; n_read < n_fans && spent < work->budget; n_read++) {
        uint32_t drawn = n_read + rng_below(&rng, n_fans - n_read);
        Id fan = fans[drawn];
        fans[drawn] = fans[n_read];
        uint32_t length = rows_length(&data->likes, fan), window = MIN(length, WINDOW);
        const Id *likes = rows_at(&data->likes, fan) + rng_below(&rng, length - window + 1);
        tally_add(overlap, 0, likes, work->ones, window, 1);
        spent += window;
    }
    return n_read;
}

static void append_companions(const Work *work, Id item, Tally *overlap, GArray *found,
                              Arena *scratch) {
    const Rows *fans = &work->data->fans;
    float n_read = (float)count_overlap(work, item, overlap, scratch);
    float n_fans = (float)rows_length(fans, item);
    Top top = top_new(MOST_COMPANIONS, (Mask){0}, scratch);
    for (uint32_t slot = 0; slot < overlap->count; slot++) {
        Id other = tally_id(overlap, slot);
        float shared = overlap->sums[slot];
        if (shared < FEWEST_PEOPLE || other == item)
            continue;
        float cosine = shared / n_read * sqrtf(n_fans / (float)rows_length(fans, other));
        top_offer(&top, other, MIN(cosine, 1) * shared / (shared + SHRINKAGE));
    }
    tally_reset(overlap);
    work->counts[item] = (uint32_t)top.count;
    g_array_append_vals(found, top_finish(&top), (guint)top.count);
}

// Part p takes items p, p + PARTS, ..., which spreads the popular ones over the threads.
static void find_part(void *context, size_t part, Arena *scratch) {
    const Work *work = context;
    uint32_t n_items = work->data->n_items;
    size_t likes = rows_total(&work->data->likes);
    size_t usual = likes / n_items * (likes / work->data->n_users);
    Tally overlap = tally_new(n_items, 1, MIN(usual, work->budget), n_items, scratch);
    GArray *found = g_array_new(false, false, sizeof(Scored));
    for (Id item = (Id)part; item < n_items; item += PARTS) {
        ArenaMark mark = arena_mark(scratch);
        append_companions(work, item, &overlap, found, scratch);
        arena_rewind(scratch, mark);
    }
    work->found[part] = (Scored *)g_array_free(found, false);
}

void companions_add(const Dataset *data, Pool *pool, Arrays *arrays) {
    uint32_t n_items = data->n_items;
    g_autofree uint32_t *start = g_new0(uint32_t, (size_t)n_items + 1);
    Scored *found[PARTS];
    size_t budget = CLAMP(TOTAL_BUDGET / MAX(n_items, 1), SMALLEST_BUDGET, LARGEST_BUDGET);
    Work work = {data, budget, found, start + 1, {0}};
    for (size_t i = 0; i < WINDOW; i++)
        work.ones[i] = 1;
    pool_run(pool, PARTS, find_part, &work);
    for (Id item = 0; item < n_items; item++)
        start[item + 1] += start[item];

    Id *ids = arrays_add_ragged(arrays, "companions", ARRAY_ID, n_items, start, NULL)->values;
    float *strengths =
        arrays_add_ragged(arrays, "companion_strengths", ARRAY_FLOAT, n_items, start, NULL)->values;
    for (Id part = 0; part < PARTS; part++) {
        const Scored *next = found[part];
        for (Id item = part; item < n_items; item += PARTS) {
            for (size_t i = start[item]; i < start[item + 1]; i++, next++) {
                ids[i] = next->item;
                strengths[i] = next->score;
            }
        }
        g_free(found[part]);
    }
}
