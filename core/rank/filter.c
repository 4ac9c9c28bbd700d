// A site asks with the same few filters again and again, so verdicts are kept in the thread's memo,
// until the catalogue changes. They are reached only for the items that a search comes to. Where a
// condition names rare values, the edges of those values rule all other items out at once.
#include "core/rank/filter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/rank/facts.h"

enum { JUDGED = 1, PASSED = 2, ALL_FAILED = 0x55 };

typedef struct {
    Id field;
    Test test;
    double bound;
    size_t n_keys;
    uint64_t *keys; // ascending
    bool met;       // by every item that is still to be judged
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

enum { KEYS_OF_A_VALUE = 3 };

static void add_key(Clause *clause, Value value) {
    clause->keys[clause->n_keys++] = value_key(&value);
}

// Text that spells a number or a time also matches that, and a number also matches its digits.
// Files write a yes as true or as 1, so those match each other too.
static void add_keys(Clause *clause, const Value *value) {
    add_key(clause, *value);
    bool is_boolean = value->kind == VALUE_BOOLEAN;
    double number = is_boolean ? value->boolean : value_magnitude(value);
    if (isnan(number))
        return;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (is_boolean || value->kind == VALUE_TEXT)
        add_key(clause, (Value){.kind = VALUE_NUMBER, .number = number});
    if (value->kind != VALUE_TEXT)
        add_key(clause, (Value){.kind = VALUE_TEXT,
                                .text = g_ascii_formatd(digits, sizeof digits, "%.16g", number)});
    if (!is_boolean && (number == 0 || number == 1))
        add_key(clause, (Value){.kind = VALUE_BOOLEAN, .boolean = number == 1});
}

static Clause clause_new(const Condition *condition, Arena *arena) {
    Clause clause = {.field = condition->field,
                     .test = condition->test,
                     .keys = arena_new(arena, uint64_t, KEYS_OF_A_VALUE * condition->n_values)};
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
    if (!view_is_item(filter->view, item))
        return false;
    for (Clause *clause = filter->clauses; clause < filter->clauses + filter->n_clauses; clause++)
        if (!clause->met && facts_any(filter->view, item, clause->field, value_fits, clause) ==
                                (clause->test == TEST_NOT))
            return false;
    return true;
}

static uint8_t *byte_of(const Filter *filter, Id item, unsigned *shift) {
    *shift = item % 4 * 2;
    return (uint8_t *)filter->verdicts->bits.bytes + item / 4;
}

bool filter_passes(Filter *filter, Id item) {
    unsigned shift;
    uint8_t *byte = byte_of(filter, item, &shift);
    if (!(*byte >> shift & JUDGED))
        *byte |= (judge(filter, item) ? JUDGED | PASSED : JUDGED) << shift;
    return *byte >> shift & PASSED;
}

float filter_share(const Filter *filter) {
    return filter->verdicts->share;
}

bool filter_lists_all(const Filter *filter, Ids *items) {
    *items = (Ids){filter->verdicts->n_listed, filter->verdicts->listed.bytes};
    return filter->verdicts->complete;
}

// ---- Starting afresh

static void *make_room(Buffer *buffer, size_t size) {
    if (size > buffer->capacity) {
        buffer->capacity = size + size / 4;
        buffer->bytes = g_realloc(buffer->bytes, buffer->capacity);
    }
    return buffer->bytes;
}

static void set_all_verdicts(const Filter *filter, int byte) {
    size_t size = view_node_limit(filter->view) / 4 + 1;
    memset(make_room(&filter->verdicts->bits, size), byte, size);
}

// The graph's way to the items that meet one condition.
typedef struct {
    Clause *clause;
    Ids nodes;
    size_t n_edges; // SIZE_MAX where there is no such way
} Shortcut;

static Shortcut find_shortcut(const View *view, const Condition *condition, Arena *arena) {
    Id *nodes = arena_new(arena, Id, 2 * condition->n_values);
    Shortcut none = {.n_edges = SIZE_MAX}, shortcut = {.nodes = {2 * condition->n_values, nodes}};
    if (condition->test != TEST_IN)
        return none;
    for (size_t i = 0; i < condition->n_values; i++)
        if (!facts_nodes_of_value(view, condition->field, &condition->values[i], nodes + 2 * i))
            return none;
    for (size_t i = 0; i < shortcut.nodes.count; i++)
        shortcut.n_edges += view_degree(view, nodes[i]);
    return shortcut;
}

// Fails every item but those that the shortcut leads to, and returns these.
static Ids take_shortcut(Filter *filter, const Shortcut *shortcut, Arena *arena) {
    set_all_verdicts(filter, ALL_FAILED);
    shortcut->clause->met = true;
    Id *items = arena_new(arena, Id, shortcut->n_edges);
    size_t count = 0;
    for (size_t i = 0; i < shortcut->nodes.count; i++) {
        EdgeWalk walk = {.view = filter->view, .node = shortcut->nodes.ids[i]};
        for (const Edge *edge; (edge = edge_walk_next(&walk));) {
            unsigned shift;
            uint8_t *byte = byte_of(filter, edge->node, &shift);
            if (*byte >> shift & JUDGED &&
                edge_gives_value(filter->view, walk.node, *edge, shortcut->clause->field)) {
                *byte &= ~(JUDGED << shift);
                items[count++] = edge->node;
            }
        }
    }
    return (Ids){count, items};
}

// Judges `suspects`, or with NULL for their ids the catalogue, until `most` have passed.
static void list_items(Filter *filter, Ids suspects, size_t most) {
    Verdicts *verdicts = filter->verdicts;
    Id *listed = make_room(&verdicts->listed, most * sizeof(Id));
    size_t judged = 0, count = 0;
    for (; judged < suspects.count && count < most; judged++) {
        listed[count] = suspects.ids ? suspects.ids[judged] : view_item_log(filter->view, judged);
        count += filter_passes(filter, listed[count]);
    }
    verdicts->n_listed = count;
    verdicts->complete = judged == suspects.count;
    verdicts->share = (float)(count + 1) / (float)(judged + 1) * (float)(suspects.count + 1) /
                      (float)(view_item_log_length(filter->view) + 1);
}

// The larger the catalogue, the more a search costs, and the longer a list that beats it.
static void start_verdicts(Filter *filter, const Condition *conditions, Arena *arena) {
    size_t n_items = view_item_log_length(filter->view);
    Shortcut best = {.n_edges = n_items / 4 + 1};
    for (size_t i = 0; i < filter->n_clauses; i++) {
        Shortcut shortcut = find_shortcut(filter->view, &conditions[i], arena);
        shortcut.clause = &filter->clauses[i];
        if (shortcut.n_edges < best.n_edges)
            best = shortcut;
    }
    if (best.clause) {
        list_items(filter, take_shortcut(filter, &best, arena), 256 + n_items / 48);
    } else {
        set_all_verdicts(filter, 0);
        list_items(filter, (Ids){n_items, NULL}, filter_handful(filter->view));
    }
}

// ---- The memo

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
        *found = entry->key_size == size && memcmp(entry->key.bytes, key, size) == 0;
        if (*found)
            return entry;
        if (entry->last_used < oldest->last_used)
            oldest = entry;
    }
    return oldest;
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
        memcpy(make_room(&entry->key, key_size), key, key_size);
        entry->key_size = key_size;
        start_verdicts(filter, conditions, desk->arena);
    }
    return filter;
}
