// A site asks with the same few filters again and again, so verdicts are kept in the thread's memo,
// and are reached only for the items that a search comes to. A change to the catalogue voids them.
#include "core/rank/filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/rank/facts.h"

enum { JUDGED = 1, PASSED = 2 };

typedef struct {
    Id field;
    Test test;
    double bound;
    size_t n_keys;
    uint64_t *keys; // ascending
} Clause;

struct Filter {
    const View *view;
    size_t n_clauses;
    Clause *clauses;
    Verdicts *verdicts;
};

static int compare_keys(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

// Text that spells a number or a time also matches that, and a number also matches its digits.
static void add_keys(Clause *clause, const Value *value) {
    clause->keys[clause->n_keys++] = value_key(value);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    Value twin = {.kind = VALUE_NUMBER, .number = value_magnitude(value)};
    if (isnan(twin.number))
        return;
    if (value->kind != VALUE_TEXT)
        twin = (Value){.kind = VALUE_TEXT,
                       .text = g_ascii_formatd(digits, sizeof digits, "%.16g", twin.number)};
    clause->keys[clause->n_keys++] = value_key(&twin);
}

static Clause clause_new(const Condition *condition, Arena *arena) {
    Clause clause = {.field = condition->field,
                     .test = condition->test,
                     .keys = arena_new(arena, uint64_t, 2 * condition->n_values)};
    for (size_t i = 0; i < condition->n_values; i++)
        add_keys(&clause, &condition->values[i]);
    qsort(clause.keys, clause.n_keys, sizeof *clause.keys, compare_keys);
    if (clause.test != TEST_IN && clause.test != TEST_NOT)
        clause.bound = value_magnitude(&condition->values[0]);
    return clause;
}

static bool value_fits(void *context, const Value *value) {
    const Clause *clause = context;
    switch (clause->test) {
    case TEST_BELOW:
        return value_magnitude(value) < clause->bound;
    case TEST_AT_MOST:
        return value_magnitude(value) <= clause->bound;
    case TEST_ABOVE:
        return value_magnitude(value) > clause->bound;
    case TEST_AT_LEAST:
        return value_magnitude(value) >= clause->bound;
    default: {
        uint64_t key = value_key(value);
        return bsearch(&key, clause->keys, clause->n_keys, sizeof key, compare_keys) != NULL;
    }
    }
}

static bool judge(const Filter *filter, Id item) {
    for (Clause *clause = filter->clauses; clause < filter->clauses + filter->n_clauses; clause++)
        if (facts_any(filter->view, item, clause->field, value_fits, clause) ==
            (clause->test == TEST_NOT))
            return false;
    return true;
}

bool filter_passes(Filter *filter, Id item) {
    uint8_t *byte = &filter->verdicts->verdicts[item / 4];
    unsigned shift = item % 4 * 2;
    if (!(*byte >> shift & JUDGED))
        *byte |= (judge(filter, item) ? JUDGED | PASSED : JUDGED) << shift;
    return *byte >> shift & PASSED;
}

// Stops as soon as it is clear that many pass. The larger the catalogue, the more a search costs.
static void list_if_few(Filter *filter) {
    Verdicts *verdicts = filter->verdicts;
    size_t length = view_item_log_length(filter->view), most = MIN(32 + length / 512, MOST_LISTED);
    verdicts->n_listed = 0;
    for (size_t i = 0; i < length && verdicts->n_listed < most; i++) {
        Id item = view_item_log(filter->view, i);
        if (filter_passes(filter, item))
            verdicts->listed[verdicts->n_listed++] = item;
    }
    verdicts->few = verdicts->n_listed < most;
}

bool filter_lists_all(const Filter *filter, Ids *items) {
    *items = (Ids){filter->verdicts->n_listed, filter->verdicts->listed};
    return filter->verdicts->few;
}

// All that the verdicts depend on, as words. Returns their size in bytes.
static size_t describe(const Filter *filter, Arena *arena, const uint64_t **key) {
    size_t length = 3;
    for (size_t i = 0; i < filter->n_clauses; i++)
        length += 2 + filter->clauses[i].n_keys;
    uint64_t *word = arena_new(arena, uint64_t, length);
    *key = word;
    *word++ = view_counts(filter->view)->generation;
    *word++ = view_counts(filter->view)->catalogue_sequence;
    *word++ = view_node_limit(filter->view);
    for (size_t i = 0; i < filter->n_clauses; i++) {
        const Clause *clause = &filter->clauses[i];
        *word++ = (uint64_t)clause->field << 32 | clause->test;
        *word++ = clause->n_keys;
        word = mempcpy(word, clause->keys, clause->n_keys * sizeof *word);
    }
    return length * sizeof *word;
}

// The memo's entry for this key, or else the one that has waited longest.
static Verdicts *find_verdicts(Memo *memo, const uint64_t *key, size_t size, bool *found) {
    Verdicts *oldest = memo->filters;
    for (Verdicts *entry = memo->filters; entry < memo->filters + MEMO_FILTERS; entry++) {
        *found = entry->key_size == size && memcmp(entry->key, key, size) == 0;
        if (*found)
            return entry;
        if (entry->last_used < oldest->last_used)
            oldest = entry;
    }
    return oldest;
}

static void *make_room(void *memory, size_t *capacity, size_t size) {
    if (size <= *capacity)
        return memory;
    *capacity = size + size / 4;
    return g_realloc(memory, *capacity);
}

Filter *filter_new(const Desk *desk, const Condition *conditions, size_t count) {
    Filter *filter = arena_new(desk->arena, Filter, 1);
    *filter = (Filter){desk->view, count, arena_new(desk->arena, Clause, count), NULL};
    for (size_t i = 0; i < count; i++)
        filter->clauses[i] = clause_new(&conditions[i], desk->arena);

    const uint64_t *key;
    size_t key_size = describe(filter, desk->arena, &key);
    bool found = false;
    Verdicts *entry = filter->verdicts = find_verdicts(desk->memo, key, key_size, &found);
    entry->last_used = ++desk->memo->clock;
    if (!found) {
        size_t size = view_node_limit(desk->view) / 4 + 1;
        entry->key = memcpy(make_room(entry->key, &entry->key_capacity, key_size), key, key_size);
        entry->key_size = key_size;
        entry->verdicts = memset(make_room(entry->verdicts, &entry->capacity, size), 0, size);
        list_if_few(filter);
    }
    return filter;
}
