// The members of `auto`, open for questions. Training and serving both get their signals here, so
// the network is fitted on exactly what it will be shown.
#pragma once

#include "core/models/blend/member.h"

enum { N_MEMBERS = 12, MAX_SIGNALS = 64 };
extern const Member *const MEMBERS[N_MEMBERS];

typedef struct {
    const Member *member;
    size_t number; // in MEMBERS
    const void *state;
    SparseMatrix table;
    size_t first_channel, n_channels; // one for each use of the table
    size_t first_signal, n_signals;
} Seat;

typedef struct {
    const Setting *setting;
    size_t n_seats, n_channels, n_signals;
    Seat seats[N_MEMBERS];
    float trust[MAX_SIGNALS];
    Id *by_popularity;
    Arena arena; // holds the members' states
} Panel;

// Adds the one array that belongs to no member.
void panel_store(const Dataset *data, Arrays *arrays);

// Seats the members whose arrays are on the shelf. NULL when shelf->failed.
Panel *panel_open(const Setting *setting, Shelf *shelf);
void panel_close(Panel *panel);

// What the members make of one person.
typedef struct {
    const Panel *panel;
    Likes likes;
    Tally tally;                           // of the tables, by channel
    float units[N_MEMBERS * MAX_READINGS]; // by channel: one over the length of the unliked sums
    const void *queries[N_MEMBERS];        // by seat
} Hearing;

Hearing *panel_hear(const Panel *panel, const Taste *taste, Arena *arena);

// Returns signals[count][n_signals]. With `as_new`, it is as if nobody had liked these items.
float *hearing_signals(const Hearing *hearing, const Id *items, size_t count, bool as_new,
                       Arena *arena);

void hearing_adjust(const Hearing *hearing, const Id *items, size_t count, float *logits);
