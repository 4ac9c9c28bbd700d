// What people like within a few steps of liking an item, the nearer the more. What came just
// before counts a little too, since the order within one visit is partly chance.
#include <math.h>

#include "core/models/blend/member.h"

enum { REACH = 10 };
static const size_t SEQUEL_LINKS = 256;
static const float STEP_DECAY = 0.8F;
static const float BACKWARD_SHARE = 0.4F;

// A sequel counts for the fans of the earlier item and those of the later one, each with
// EXTRA_FANS more and to the minus this power.
static const float EARLIER_POWER = 0.7F, LATER_POWER = 0.3F, EXTRA_FANS = 10;

typedef struct {
    const Dataset *data;
    Rows places;                  // by item: where its likes are in data->likes.ids, as in `fans`
    float weights[2 * REACH + 1]; // by the number of steps, from -REACH
    LinkQuota quota;
} Sequels;

static size_t add_sequels(const void *context, Id item, Tally *tally) {
    const Sequels *sequels = context;
    const Dataset *data = sequels->data;
    uint32_t count = rows_length(&data->fans, item);
    float share = powf((float)count + EXTRA_FANS, -EARLIER_POWER);
    for (uint32_t i = 0; i < count; i++) {
        Id user = rows_at(&data->fans, item)[i];
        uint32_t place = rows_at(&sequels->places, item)[i];
        uint32_t before = MIN(REACH, place - data->likes.start[user]);
        uint32_t onward = MIN(REACH + 1, data->likes.start[user + 1] - place);
        tally_add(tally, 0, data->likes.ids + place - before, sequels->weights + REACH - before,
                  before + onward, share);
    }
    return link_quota_of(&sequels->quota, item);
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Dataset *data = material->data;
    uint32_t total = rows_total(&data->likes);
    g_autofree Id *places = g_new(Id, total + 1UL);
    g_autofree uint32_t *next = g_memdup2(data->fans.start, data->n_items * sizeof *next);
    for (uint32_t at = 0; at < total; at++)
        places[next[data->likes.ids[at]]++] = at;
    g_autofree float *penalties = g_new(float, data->n_items);
    for (Id item = 0; item < data->n_items; item++)
        penalties[item] = powf((float)rows_length(&data->fans, item) + EXTRA_FANS, -LATER_POWER);

    Sequels sequels = {.data = data,
                       .places = {data->n_items, data->fans.start, places},
                       .quota = link_quota(data, SEQUEL_LINKS)};
    for (int steps = 1; steps <= REACH; steps++) {
        sequels.weights[REACH + steps] = powf(STEP_DECAY, (float)steps - 1);
        sequels.weights[REACH - steps] = BACKWARD_SHARE * sequels.weights[REACH + steps];
    }
    SparseRecipe recipe = {.fill = add_sequels,
                           .context = &sequels,
                           .usual_terms = (size_t)total * REACH / data->n_items,
                           .column_scales = penalties};
    return member_store_table(material, recipe, SEQUEL_MEMBER.name, arrays, error);
}

const Member SEQUEL_MEMBER = {
    .name = "sequel",
    .needs_likes = true,
    .suits = has_times,
    .fit = fit,
    .uses = {{LATEST_LIKES, 1.5F, true}, {{0.3F, 2}, 0.5F, true}},
    .gain = 100,
};
