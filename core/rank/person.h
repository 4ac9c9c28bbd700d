// The person whom a query is for: their stored history, followed by the one in the request.
#pragma once

#include "core/rank/neighbourhood.h"

typedef struct {
    const Desk *desk;
    Id user;
    bool is_stranger;
    Likes likes;
    KeyTable seen;       // empty when the query includes seen items
    Neighbourhood *near; // NULL until it is asked for
} Person;

Person person_new(const Desk *desk, const Query *query);

// Around their latest likes.
enum { LATEST_LIKES = 32 };
const Neighbourhood *person_neighbourhood(Person *person);

// Whether the item can be recommended, and has not been seen.
bool person_may_get(const void *person, Id item);

// As familiar_item, but to a stranger an item that is confided is a newcomer too.
Id consulted_item(const Trained *trained, bool is_stranger, Id item);

// Puts the person in the model's terms. False when it knows nothing that they like.
bool person_taste(Person *person, Taste *taste);

static inline bool is_judged(const Trained *trained, Id dense) {
    return trained->model->scores_cold_items || rows_length(&trained->setting.fans, dense) > 0;
}

// The dense id of an item that the model can judge. Any other is a newcomer, and gives NO_ID.
static inline Id familiar_item(const Trained *trained, Id item) {
    Id dense = trained_item(trained, item);
    return dense != NO_ID && is_judged(trained, dense) ? dense : NO_ID;
}
