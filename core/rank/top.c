// A binary heap with the worst entry at its root.
#include "core/rank/top.h"

#include <math.h>

enum { STRIDE = 32 };

static void sift_down(Scored *heap, size_t count, Scored entry) {
    size_t hole = 0;
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && scored_beats(heap[child], heap[child + 1]);
        if (!scored_beats(entry, heap[child]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = entry;
}

static void sift_up(Scored *heap, size_t hole, Scored entry) {
    for (; hole > 0 && scored_beats(heap[(hole - 1) / 2], entry); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = entry;
}

static bool has_room_for(const Top *top, Scored entry) {
    return top->count < top->k || (top->k > 0 && scored_beats(entry, top->heap[0]));
}

Top top_new(size_t k, Mask mask, Arena *arena) {
    return (Top){.k = k,
                 .heap = arena_new(arena, Scored, k),
                 .floor = k > 0 ? -INFINITY : INFINITY,
                 .mask = mask};
}

void top_insert_allowed(Top *top, Id item, float score) {
    Scored entry = {item, score};
    if (!has_room_for(top, entry))
        return;
    if (top->count < top->k)
        sift_up(top->heap, top->count++, entry);
    else
        sift_down(top->heap, top->count, entry);
    if (top->count == top->k)
        top->floor = top->heap[0].score;
}

void top_insert(Top *top, Id item, float score) {
    if (has_room_for(top, (Scored){item, score}) && mask_allows(top->mask, item))
        top_insert_allowed(top, item, score);
}

// Most strides hold nothing that can enter, and vector code tells which.
void top_offer_all(Top *top, Id first, const float *scores, size_t count) {
    size_t i = 0;
    for (; i + STRIDE <= count; i += STRIDE) {
        float floor = top->floor;
        int contenders = 0;
#pragma omp simd reduction(+ : contenders)
        for (size_t j = 0; j < STRIDE; j++)
            contenders += scores[i + j] >= floor;
        for (size_t j = i; contenders && j < i + STRIDE; j++)
            top_offer(top, first + (Id)j, scores[j]);
    }
    for (; i < count; i++)
        top_offer(top, first + (Id)i, scores[i]);
}

Scored *top_finish(Top *top) {
    for (size_t left = top->count; left > 1; left--) {
        Scored worst = top->heap[0];
        sift_down(top->heap, left - 1, top->heap[left - 1]);
        top->heap[left - 1] = worst;
    }
    return top->heap;
}

Id *top_finish_ids(Top *top, Arena *arena) {
    const Scored *best = top_finish(top);
    Id *ids = arena_new(arena, Id, top->count);
    for (size_t i = 0; i < top->count; i++)
        ids[i] = best[i].item;
    return ids;
}

int scored_compare(const void *a, const void *b) {
    const Scored *first = a, *second = b;
    return scored_beats(*second, *first) - scored_beats(*first, *second);
}
