// What each kind of Write does.
#pragma once

#include "storage/database/session.h"
#include "storage/store.h"

// The checks that need no data, for the thread that submits the write.
bool write_check(const Write *write, Error *error);

// An Apply whose context is the Write.
bool write_apply(Session *session, void *context, Error *error);

// These two limits hold for imports too. `added` is about to join the user's history.
bool check_history_size(const View *view, Id user, const History *added, Error *error);
bool check_type_count(const View *view, Error *error);

static inline void count_item(WriteCounts *counts, bool had_record, bool changed) {
    counts->added += !had_record;
    counts->changed += had_record && changed;
    counts->repeated += had_record && !changed;
}

// All of an event but its ids and its batch.
static inline Event event_of(const EventInput *input) {
    return (Event){.time = input->time,
                   .value = input->value,
                   .verdict = input->verdict,
                   .id = input->id && *input->id ? input->id : NULL,
                   .request_id =
                       input->request_id && *input->request_id ? input->request_id : NULL};
}
