#include "core/rank/ranker.h"

#include <math.h>

// Ceilings pay where this many times a Top's size are on offer.
enum { WORTH_SIFTING = 8 };

static void offer_scored(const Ranker *ranker, Ids items, Top *top, Arena *arena) {
    float *scores = arena_new(arena, float, items.count);
    ranker->score(ranker->self, items.ids, items.count, scores);
    for (size_t i = 0; i < items.count; i++)
        if (scores[i] >= top->floor)
            top_insert_allowed(top, items.ids[i], scores[i]);
}

// The items with the highest ceilings set a floor, and few of the others can reach it.
static void offer_sifted(const Ranker *ranker, Ids items, Top *top, Arena *arena) {
    float *ceilings = arena_new(arena, float, items.count);
    ranker->ceilings(ranker->self, items.ids, items.count, ceilings);
    Top highest = top_new(top->k, (Mask){0}, arena);
    top_offer_all(&highest, 0, ceilings, items.count);
    Id *chosen = arena_new(arena, Id, items.count);
    for (size_t i = 0; i < highest.count; i++) {
        chosen[i] = items.ids[highest.heap[i].item];
        ceilings[highest.heap[i].item] = NAN; // reaches no floor
    }
    offer_scored(ranker, (Ids){highest.count, chosen}, top, arena);

    size_t count = 0;
    for (size_t i = 0; i < items.count; i++) {
        chosen[count] = items.ids[i];
        count += ceilings[i] >= top->floor;
    }
    offer_scored(ranker, (Ids){count, chosen}, top, arena);
}

void ranker_offer(const Ranker *ranker, Ids items, Top *top, Arena *arena) {
    if (ranker->ceilings && items.count > WORTH_SIFTING * top->k)
        offer_sifted(ranker, items, top, arena);
    else
        offer_scored(ranker, items, top, arena);
}
