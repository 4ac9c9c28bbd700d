// A random walk from an item to one of its fans and on to another of their likes, with popular
// arrivals held back: RP3β (Paudel et al., 2016).
#include <math.h>

#include "core/models/blend/member.h"

static const size_t WALK_LINKS = 128;

// A walk counts for the fans of its first item, the likes of its user and the fans of its last
// item, each to the minus this power.
static const float DEPARTURE_POWER = 0.8F, USER_POWER = 0.8F, ARRIVAL_POWER = 0.4F;

// The walks through this many fans stand for those through all.
static const uint32_t MOST_FANS = 1000;

typedef struct {
    const Dataset *data;
    SparseMatrix steps; // from users to items
    LinkQuota quota;
} Walk;

static size_t walk_from(const void *context, Id item, Tally *tally) {
    const Walk *walk = context;
    const Id *fans = rows_at(&walk->data->fans, item);
    size_t count = rows_length(&walk->data->fans, item), taken = MIN(count, MOST_FANS);
    float chance = powf((float)count, 1 - DEPARTURE_POWER) / (float)taken;
    for (size_t i = 0; i < taken; i++)
        tally_add_row(tally, 0, &walk->steps, fans[i * count / taken], chance);
    return link_quota_of(&walk->quota, item);
}

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    const Dataset *data = material->data;
    size_t total = rows_total(&data->likes);
    g_autofree float *chances = g_new(float, total + 1);
    for (Id user = 0; user < data->n_users; user++) {
        float chance = powf((float)rows_length(&data->likes, user), -USER_POWER);
        for (uint32_t at = data->likes.start[user]; at < data->likes.start[user + 1]; at++)
            chances[at] = chance * data->weights[at];
    }
    g_autofree float *penalties = g_new(float, data->n_items);
    for (Id item = 0; item < data->n_items; item++)
        penalties[item] = powf((float)rows_length(&data->fans, item) + 1, -ARRIVAL_POWER);

    Walk walk = {data, {data->likes, chances}, link_quota(data, WALK_LINKS)};
    SparseRecipe recipe = {.fill = walk_from,
                           .context = &walk,
                           .usual_terms =
                               total / MAX(data->n_items, 1) * (total / MAX(data->n_users, 1)),
                           .column_scales = penalties};
    return member_store_table(material, recipe, WALK_MEMBER.name, arrays, error);
}

const Member WALK_MEMBER = {
    .name = "walk",
    .needs_likes = true,
    .fit = fit,
    .uses = {{WHOLE_HISTORY, 0.5F, false}},
    .gain = 200,
};
