#include "core/rank/query.h"

#include <math.h>
#include <stdlib.h>

#include "core/rank/explain.h"
#include "core/rank/filter.h"
#include "core/rank/likeness.h"
#include "core/rank/personal.h"
#include "core/rank/popularity.h"
#include "core/rank/quota.h"

// A catalogue of up to this many pages is scored whole.
enum { FEW_PAGES = 4 };

// With caps, the first search is for this many pages.
enum { CAPPED_PAGES = 4 };

const char *source_name(Source source) {
    static const char *const NAMES[] = {"model", "history", "popular"};
    return NAMES[source];
}

// All that decides whether an item may go on the page.
typedef struct {
    const Person *person;
    KeyTable barred; // excluded, shown before, or on the page already
    Filter *filter;
    Quota *quota;
} Gate;

static bool gate_allows(const void *context, Id item) {
    const Gate *gate = context;
    return (!gate->filter || filter_passes(gate->filter, item)) &&
           person_may_get(gate->person, item) && !key_table_get(&gate->barred, item) &&
           (!gate->quota->used.count || quota_allows(gate->quota, item));
}

static Ids select_items(Ids items, Mask keep, Arena *arena) {
    Id *kept = arena_new(arena, Id, items.count);
    size_t count = 0;
    for (size_t i = 0; i < items.count; i++) {
        kept[count] = items.ids[i];
        count += mask_allows(keep, items.ids[i]);
    }
    return (Ids){count, kept};
}

// The items among these nodes, each once.
static Ids distinct_items(const Desk *desk, Ids nodes) {
    Id *kept = arena_new(desk->arena, Id, nodes.count);
    KeyTable met = {.arena = desk->arena};
    key_table_reserve(&met, nodes.count);
    for (size_t i = 0; i < nodes.count; i++)
        if (view_is_item(desk->view, nodes.ids[i]) && key_table_add(&met, nodes.ids[i]))
            kept[met.count - 1] = nodes.ids[i];
    return (Ids){met.count, kept};
}

// The items to score one by one, where that is asked for or is as cheap as a search.
static bool find_pool(const Desk *desk, const Query *query, const Ranker *ranker, Ids *pool) {
    if (query->candidates) {
        *pool = distinct_items(desk, *query->candidates);
        return true;
    }
    if (query->filter && filter_lists_all(query->filter, pool) &&
        (ranker->cheap || pool->count <= filter_handful(desk->view)))
        return true;
    size_t length = view_item_log_length(desk->view);
    if (length > FEW_PAGES * (query->k + query->shown.count))
        return false;
    Id *all = arena_new(desk->arena, Id, length);
    for (size_t i = 0; i < length; i++)
        all[i] = view_item_log(desk->view, i);
    *pool = (Ids){length, all};
    return true;
}

typedef struct {
    size_t k, count;
    Scored *items;
    bool more;
} Sheet;

// Moves the best of `top` to the sheet, as far as the caps let them.
static void take(Sheet *sheet, Top *top, Quota *quota) {
    const Scored *best = top_finish(top);
    for (size_t i = 0; i < top->count && !sheet->more; i++) {
        if (sheet->count == sheet->k) {
            sheet->more = true;
        } else if (quota_allows(quota, best[i].item)) {
            quota_count(quota, best[i].item);
            sheet->items[sheet->count++] = best[i];
        }
    }
}

// One search fills the sheet, unless caps turn items away. The next then goes twice as deep, and
// passes over the values that are used up.
static void take_by_search(Sheet *sheet, const Query *query, const Ranker *ranker, Gate *gate,
                           Arena *arena) {
    float share = query->filter ? fminf(filter_share(query->filter), 1) : 1;
    for (size_t length = query->n_caps ? CAPPED_PAGES * query->k : query->k + 1;; length *= 2) {
        Top top = top_new(length, (Mask){gate_allows, gate}, arena);
        size_t depth = (size_t)((float)(length + gate->barred.count) / share);
        ranker->search(ranker->self, &top, (Reach){depth, !query->filter && !gate->barred.count});
        size_t before = sheet->count;
        take(sheet, &top, gate->quota);
        if (before > 0) // a model that re-ranks a shortlist may find better items in a longer one
            qsort(sheet->items, sheet->count, sizeof *sheet->items, scored_compare);
        if (sheet->count == sheet->k || top.count < length)
            return;
        for (size_t i = 0; i < sheet->count; i++)
            key_table_add(&gate->barred, sheet->items[i].item);
    }
}

static Page rank(const Query *query, const Person *person, const Ranker *ranker, Ids seeds) {
    Arena *arena = person->desk->arena;
    Quota quota = quota_new(person->desk, query);
    Gate gate = {person, {.arena = arena}, query->filter, &quota};
    key_table_add_all(&gate.barred, query->exclude.ids, query->exclude.count);
    key_table_add_all(&gate.barred, query->shown.ids, query->shown.count);
    key_table_add_all(&gate.barred, seeds.ids, seeds.count);

    Sheet sheet = {.k = query->k, .items = arena_new(arena, Scored, query->k)};
    Ids pool;
    if (find_pool(person->desk, query, ranker, &pool)) {
        pool = select_items(pool, (Mask){gate_allows, &gate}, arena);
        Top top = top_new(query->n_caps ? pool.count : query->k + 1, (Mask){0}, arena);
        ranker_offer(ranker, pool, &top, arena);
        take(&sheet, &top, &quota);
    } else {
        take_by_search(&sheet, query, ranker, &gate, arena);
    }
    return (Page){.count = sheet.count, .items = sheet.items, .more = sheet.more || quota.refused};
}

Page query_recommend(const Desk *desk, const Query *query) {
    Person person = person_new(desk, query);
    Personal *personal = personal_new(&person);
    Ranker ranker = personal ? personal_ranker(personal) : popularity_ranker(desk);
    Page page = rank(query, &person, &ranker, (Ids){0});
    page.source = personal ? personal_source(personal) : SOURCE_POPULAR;
    if (query->explain) {
        Grounds grounds = {.anchors = {person.likes.count, person.likes.items},
                           .near = person_neighbourhood(&person),
                           .model_query = personal ? personal_model_query(personal) : NULL};
        page.whys = explain_page(desk, query, &grounds, &page);
    }
    return page;
}

Page query_similar(const Desk *desk, const Query *query, Ids seeds) {
    seeds = distinct_items(desk, seeds);
    Person person = person_new(desk, query);
    Grounds grounds = {.anchors = seeds, .seeds = true, .near = neighbourhood_new(desk, seeds)};
    Ranker ranker = likeness_ranker(desk, query, seeds, grounds.near);
    Page page = rank(query, &person, &ranker, seeds);
    page.source = desk->trained ? SOURCE_MODEL : SOURCE_POPULAR;
    if (query->explain)
        page.whys = explain_page(desk, query, &grounds, &page);
    return page;
}

Prediction query_predict(const Desk *desk, const Query *query, Ids items) {
    Id *known = arena_new(desk->arena, Id, items.count);
    size_t count = 0;
    for (size_t i = 0; i < items.count; i++)
        if (view_recommendable(desk->view, items.ids[i]))
            known[count++] = items.ids[i];

    float *probabilities = arena_new(desk->arena, float, items.count);
    Prediction prediction = {.source = SOURCE_POPULAR, .probabilities = probabilities};
    prediction.on_impressions = desk->trained && desk->trained->calibration.on_impressions;
    Person person = person_new(desk, query);
    Personal *personal = personal_new(&person);
    if (personal) {
        personal_predict(personal, (Ids){count, known}, probabilities);
        prediction.source = personal_source(personal);
    } else {
        for (size_t i = 0; i < count; i++)
            probabilities[i] = prediction.on_impressions ? desk->trained->calibration.click_rate
                                                         : popularity_probability(desk, known[i]);
    }
    for (size_t i = items.count; i-- > 0;)
        probabilities[i] =
            view_recommendable(desk->view, items.ids[i]) ? probabilities[--count] : NAN;
    return prediction;
}
