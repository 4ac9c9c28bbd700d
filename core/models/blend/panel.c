#include "core/models/blend/panel.h"

#include <math.h>

#include "core/math/vector.h"

// `portrait` builds on `spectrum`, and `history` on `item_counts`.
const Member *const MEMBERS[N_MEMBERS] = {
    &EASE_MEMBER,     &WALK_MEMBER,     &SEQUEL_MEMBER,   &KIN_MEMBER,
    &SPECTRUM_MEMBER, &PORTRAIT_MEMBER, &PEERS_MEMBER,    &ITEM_COUNTS_MEMBER,
    &HISTORY_MEMBER,  &TREND_MEMBER,    &SHOWINGS_MEMBER, &GUEST_MEMBER,
};

// Brings a telling share of the length of all sums to about 10.
static const float RELATIVE_GAIN = 50;

void panel_store(const Dataset *data, Arrays *arrays) {
    float timed = data->times != NULL;
    arrays_add(arrays, "timed", ARRAY_FLOAT, 1, 1, &timed);
}

static void take_seat(Panel *panel, size_t number, bool timed, Shelf *shelf) {
    const Member *member = MEMBERS[number];
    Seat *seat = &panel->seats[panel->n_seats++];
    *seat = (Seat){.member = member,
                   .number = number,
                   .first_channel = panel->n_channels,
                   .first_signal = panel->n_signals,
                   .n_signals = member->n_signals};
    float *trust = panel->trust + panel->n_signals;
    memcpy(trust, member->trust, member->n_signals * sizeof(float));
    for (const TableUse *use = member->uses; use < member->uses + MAX_READINGS; use++) {
        if (use->trust == 0 || (use->needs_times && !timed))
            break;
        trust[seat->n_signals + 1] = use->trust / 2;
        seat->n_channels++;
        seat->n_signals += 2;
    }
    panel->n_channels += seat->n_channels;
    panel->n_signals += seat->n_signals;

    uint32_t n_items = panel->setting->n_items;
    if (seat->n_channels)
        seat->table = links_open(shelf, member->name, n_items, n_items);
    if (member->open)
        seat->state = member->open(panel->setting, shelf, &panel->arena);
}

Panel *panel_open(const Setting *setting, Shelf *shelf) {
    Panel *panel = g_new0(Panel, 1);
    panel->setting = setting;
    const float *timed = shelf_floats(shelf, "timed", 1, 1);
    for (size_t number = 0; !shelf->failed && number < N_MEMBERS; number++) {
        const Member *member = MEMBERS[number];
        bool stored = shelf_peek(shelf, member->name) != NULL;
        if (!stored && member->essential && !member->suits)
            shelf_require(shelf, member->name, false, "is missing");
        if (stored && shelf_require(shelf, member->name,
                                    *timed != 0 || !member->uses[0].needs_times, "needs times"))
            take_seat(panel, number, *timed != 0, shelf);
    }
    if (shelf->failed) {
        panel_close(panel);
        return NULL;
    }
    panel->by_popularity = order_descending(setting->popularity, setting->n_items);
    return panel;
}

void panel_close(Panel *panel) {
    for (const Seat *seat = panel->seats; seat < panel->seats + panel->n_seats; seat++)
        if (seat->member->close)
            seat->member->close(seat->state);
    g_free(panel->by_popularity);
    arena_clear(&panel->arena);
    g_free(panel);
}

// The liked items are set aside for this, since their sums dwarf the others.
VECTORISED static float unit_of(const Tally *tally, size_t channel, const Likes *likes,
                                Arena *arena) {
    float *sums = tally_sums(tally, channel), *saved = arena_new(arena, float, likes->count);
    for (size_t i = 0; i < likes->count; i++) {
        saved[i] = sums[tally_slot(tally, likes->items[i])];
        sums[tally_slot(tally, likes->items[i])] = 0;
    }
    float square = vector_dot(sums, sums, tally->count);
    for (size_t i = likes->count; i-- > 0;)
        sums[tally_slot(tally, likes->items[i])] = saved[i];
    return 1 / sqrtf(square + 1e-12F);
}

Hearing *panel_hear(const Panel *panel, const Taste *taste, Arena *arena) {
    Hearing *hearing = arena_new(arena, Hearing, 1);
    *hearing = (Hearing){.panel = panel, .likes = taste->likes};
    WeightedLikes read[N_MEMBERS * MAX_READINGS];
    const SparseMatrix *tables[N_MEMBERS * MAX_READINGS];
    size_t channels = 0, terms = 0;
    for (size_t s = 0; s < panel->n_seats; s++) {
        const Seat *seat = &panel->seats[s];
        if (seat->member->prepare)
            hearing->queries[s] = seat->member->prepare(seat->state, taste, arena);
        for (size_t use = 0; use < seat->n_channels; use++, channels++) {
            tables[channels] = &seat->table;
            read[channels] = likes_read(&taste->likes, seat->member->uses[use].reading, arena);
            terms += links_terms(&seat->table, &read[channels]);
        }
    }
    hearing->tally = tally_new(panel->setting->n_items, channels, terms, terms, arena);
    for (size_t channel = 0; channel < channels; channel++) {
        links_add(tables[channel], &read[channel], &hearing->tally, channel);
        hearing->units[channel] = unit_of(&hearing->tally, channel, &taste->likes, arena);
    }
    return hearing;
}

static void describe_by_table(const Hearing *hearing, const Seat *seat, const uint32_t *slots,
                              size_t count, float *signals) {
    for (size_t use = 0; use < seat->n_channels; use++) {
        size_t channel = seat->first_channel + use;
        const float *sums = tally_sums(&hearing->tally, channel);
        float *plain = signals + 2 * use * count, *relative = plain + count;
        for (size_t i = 0; i < count; i++)
            plain[i] = relative[i] = sums[slots[i]];
        squash(plain, count, seat->member->gain);
        squash(relative, count, RELATIVE_GAIN * hearing->units[channel]);
    }
}

float *hearing_signals(const Hearing *hearing, const Id *items, size_t count, bool as_new,
                       Arena *arena) {
    const Panel *panel = hearing->panel;
    size_t width = panel->n_signals;
    float *rows = arena_new(arena, float, count *width);
    ArenaMark mark = arena_mark(arena);
    float *columns = arena_new(arena, float, count *width);
    uint32_t *slots = arena_new(arena, uint32_t, count);
    float *liked = arena_new(arena, float, count);
    for (size_t i = 0; i < count; i++) {
        slots[i] = tally_slot(&hearing->tally, items[i]);
        liked[i] = !as_new && panel->setting->popularity[items[i]] > 0 ? 1 : 0;
    }

    for (size_t s = 0; s < panel->n_seats; s++) {
        const Seat *seat = &panel->seats[s];
        if (seat->n_channels)
            describe_by_table(hearing, seat, slots, count, columns);
        else
            seat->member->describe(hearing->queries[s], items, count, columns, arena);
        for (size_t signal = 0; signal < seat->n_signals; signal++) {
            const float *column = columns + signal * count;
            float *cell = rows + seat->first_signal + signal;
            for (size_t i = 0; i < count; i++)
                cell[i * width] = seat->member->needs_likes ? liked[i] * column[i] : column[i];
        }
    }
    arena_rewind(arena, mark);
    return rows;
}

void hearing_adjust(const Hearing *hearing, const Id *items, size_t count, float *logits) {
    for (size_t s = 0; s < hearing->panel->n_seats; s++)
        if (hearing->panel->seats[s].member->adjust)
            hearing->panel->seats[s].member->adjust(hearing->queries[s], items, count, logits);
}
