#include "core/models/choose.h"

#include <stdlib.h>

void choose_items(const Top *shortlist, ScoreItems *score, void *query, Top *top, Arena *arena) {
    Id *items = arena_new(arena, Id, shortlist->count);
    float *scores = arena_new(arena, float, shortlist->count);
    for (size_t i = 0; i < shortlist->count; i++)
        items[i] = shortlist->heap[i].item;
    score(query, items, shortlist->count, scores, arena);
    for (size_t i = 0; i < shortlist->count; i++)
        top_offer(top, items[i], scores[i]);
}

static int stronger_first(const void *left, const void *right) {
    float a = ((const Reason *)left)->weight, b = ((const Reason *)right)->weight;
    return (a < b) - (a > b);
}

size_t choose_reasons(Reason *found, size_t count, Reason *reasons, size_t most) {
    qsort(found, count, sizeof *found, stronger_first);
    memcpy(reasons, found, MIN(count, most) * sizeof *found);
    return MIN(count, most);
}
