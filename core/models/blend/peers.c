// What the few people most like this one have liked. Unlike the tables, this is not linear in the
// history: a peer who shares five likes counts for far more than five who share one. It stores
// nothing about anybody, and reads the likes that every trained model has.
#include <math.h>

#include "core/math/vector.h"
#include "core/models/blend/member.h"

static const size_t MOST_PEERS = 40;

// A shared like counts for its fans to the minus this power, and a peer's vote for the square of
// the resemblance.
static const float RARITY_POWER = 0.3F;

// The search reads this many fans at the most, and starts with those of the rarest likes.
static const size_t MOST_VISITS = 8000;
enum { PEER_LIKES = 512 }; // the latest of each

typedef struct {
    const Setting *setting;
    float *user_scales; // [n_users]
    const float *ones;  // [MOST_VISITS]
} Crowd;

static const void *open_crowd(const Setting *setting, G_GNUC_UNUSED Shelf *shelf, Arena *arena) {
    float *ones = arena_new(arena, float, MOST_VISITS);
    for (size_t i = 0; i < MOST_VISITS; i++)
        ones[i] = 1;
    Crowd crowd = {setting, arena_new(arena, float, setting->n_users), ones};
    for (Id user = 0; user < setting->n_users; user++)
        crowd.user_scales[user] = 1 / sqrtf((float)rows_length(&setting->likes, user) + 2);
    return arena_copy(arena, &crowd, 1, sizeof crowd);
}

// The most fans that an item may have if all the items with no more are to be visited.
static uint32_t fan_limit(const Rows *fans, const WeightedLikes *likes, size_t *visits) {
    for (uint32_t limit = (uint32_t)MOST_VISITS;; limit = limit * 3 / 4) {
        *visits = 0;
        for (size_t i = 0; i < likes->count; i++) {
            uint32_t length = rows_length(fans, likes->items[i]);
            *visits += length <= limit ? length : 0;
        }
        if (*visits <= MOST_VISITS)
            return limit;
    }
}

static Tally resemblances(const Crowd *crowd, const Taste *taste, Arena *arena) {
    const Rows *fans = &crowd->setting->fans;
    WeightedLikes likes = likes_read(&taste->likes, (Reading)WHOLE_HISTORY, arena);
    size_t visits;
    uint32_t limit = fan_limit(fans, &likes, &visits);
    Tally users = tally_new(crowd->setting->n_users, 1, visits, visits, arena);
    for (size_t i = 0; i < likes.count; i++) {
        uint32_t length = rows_length(fans, likes.items[i]);
        if (length <= limit)
            tally_add(&users, 0, rows_at(fans, likes.items[i]), crowd->ones, length,
                      likes.weights[i] * powf((float)length + 2, -RARITY_POWER));
    }
    if (taste->user != NO_ID)
        users.sums[tally_slot(&users, taste->user)] = 0;
    tally_scale(&users, crowd->user_scales);
    return users;
}

static const void *prepare(const void *state, const Taste *taste, Arena *arena) {
    const Crowd *crowd = state;
    const Rows *likes = &crowd->setting->likes;
    Tally users = resemblances(crowd, taste, arena);
    Strongest peers = strongest_of(users.sums, users.count, MOST_PEERS, arena);
    size_t terms = 0;
    float total = 0;
    for (size_t i = 0; i < peers.count; i++) {
        terms += MIN(rows_length(likes, tally_id(&users, peers.places[i])), PEER_LIKES);
        total += peers.values[i] *= peers.values[i];
    }

    Tally votes = tally_new(crowd->setting->n_items, 1, terms, terms, arena);
    for (size_t i = 0; i < peers.count; i++) {
        Id peer = tally_id(&users, peers.places[i]);
        uint32_t length = MIN(rows_length(likes, peer), PEER_LIKES);
        tally_add(&votes, 0, likes->ids + likes->start[peer + 1] - length, crowd->ones, length,
                  peers.values[i] / (total + 1e-30F));
    }
    return arena_copy(arena, &votes, 1, sizeof votes);
}

static void describe(const void *query, const Id *items, size_t count, float *signals,
                     G_GNUC_UNUSED Arena *arena) {
    const Tally *votes = query;
    for (size_t i = 0; i < count; i++)
        signals[i] = signals[count + i] = votes->sums[tally_slot(votes, items[i])];
    squash(signals + count, count, 50);
}

const Member PEERS_MEMBER = {
    .name = "peers",
    .needs_likes = true,
    .n_signals = 2,
    .trust = {0, 0.2F},
    .prepare = prepare,
    .describe = describe,
    .open = open_crowd,
};
