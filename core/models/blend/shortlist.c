#include "core/models/blend/shortlist.h"

#include "core/math/vector.h"

// This share of a shortlist is kept for popular items, whatever the tables say.
enum { POPULAR_PART = 8 };

// By slot: the tables' relative sums, by how far each is trusted, and never below zero.
VECTORISED static float *rough_scores(const Hearing *hearing, Arena *arena) {
    const Tally *tally = &hearing->tally;
    float *rough = arena_new0(arena, float, tally->count);
    for (size_t s = 0; s < hearing->panel->n_seats; s++) {
        const Seat *seat = &hearing->panel->seats[s];
        for (size_t use = 0; use < seat->n_channels; use++) {
            size_t channel = seat->first_channel + use;
            vector_add(rough, seat->member->uses[use].trust * hearing->units[channel],
                       tally_sums(tally, channel), tally->count);
        }
    }
    vector_relu(rough, tally->count);
    return rough;
}

typedef struct {
    Mask mask;
    size_t wanted, count;
    Scored *taken;
} Selection;

// Orders entries as scored_beats does, if no score is negative, and in one comparison.
static uint64_t merit_of(Scored entry) {
    uint32_t bits;
    memcpy(&bits, &entry.score, sizeof bits);
    return (uint64_t)bits << 32 | ~entry.item;
}

// Moves the entries that beat the middle one to the front, with that one next, and returns how many
// there are. It does not branch on the comparison, which is a coin toss.
static size_t partition(Scored *entries, size_t count) {
    Scored pivot = entries[count / 2];
    entries[count / 2] = entries[count - 1];
    size_t better = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        Scored entry = entries[i];
        entries[i] = entries[better];
        entries[better] = entry;
        better += merit_of(entry) > merit_of(pivot);
    }
    entries[count - 1] = entries[better];
    entries[better] = pivot;
    return better;
}

// Takes the best allowed entries that there is room for. This is a quicksort that stops at any part
// that fits whole, so the mask, which may be slow, is asked about no entry that could not be taken.
static void take_best(Selection *selection, Scored *entries, size_t count, Arena *arena) {
    size_t *ends = arena_new(arena, size_t, count + 1), depth = 0; // of the parts still to take
    ends[depth++] = count;
    for (size_t at = 0; at < count && selection->count < selection->wanted;) {
        size_t end = ends[depth - 1];
        if (end - at > selection->wanted - selection->count) {
            ends[depth++] = at + MAX(partition(entries + at, end - at), 1);
            continue;
        }
        for (depth--; at < end; at++)
            if (mask_allows(selection->mask, entries[at].item))
                selection->taken[selection->count++] = entries[at];
    }
}

// Looks at ever more of the best slots until it has taken enough, and marks them in `met`.
static void take_favoured(const Hearing *hearing, Selection *selection, bool *met, Arena *arena) {
    const Tally *tally = &hearing->tally;
    float *rough = rough_scores(hearing, arena);
    for (size_t i = 0; i < hearing->likes.count; i++)
        if (!mask_allows(selection->mask, hearing->likes.items[i]))
            rough[tally_slot(tally, hearing->likes.items[i])] = 0;
    size_t enough = selection->wanted * 3 / 4;
    for (size_t asked = selection->wanted; selection->count <= enough; asked *= 4) {
        Strongest best = strongest_of(rough, tally->count, asked, arena);
        if (!best.count)
            break;
        Scored *entries = arena_new(arena, Scored, best.count);
        for (size_t i = 0; i < best.count; i++) {
            entries[i] = (Scored){tally_id(tally, best.places[i]), best.values[i]};
            rough[best.places[i]] = 0;
            met[best.places[i]] = true;
        }
        take_best(selection, entries, best.count, arena);
    }
}

size_t hearing_shortlist(const Hearing *hearing, size_t wanted, Mask mask, Scored **shortlist,
                         Arena *arena) {
    const Panel *panel = hearing->panel;
    const Tally *tally = &hearing->tally;
    size_t popular = wanted / POPULAR_PART;
    Scored *list = arena_new(arena, Scored, wanted + popular);
    bool *met = arena_new0(arena, bool, tally->count);
    Selection selection = {mask, wanted, 0, list};
    take_favoured(hearing, &selection, met, arena);
    size_t count = selection.count;
    for (Id rank = 0; rank < panel->setting->n_items && (rank < popular || count < wanted);
         rank++) {
        Id item = panel->by_popularity[rank];
        if (!met[tally_slot(tally, item)] && mask_allows(mask, item))
            list[count++] = (Scored){item, 0};
    }
    *shortlist = list;
    return count;
}
