#include "core/rank/facts.h"

#define XXH_INLINE_ALL
#include <math.h>
#include <xxhash.h>

#include "core/base/times.h"

EdgeWalk edge_walk_last(const View *view, Id node, size_t most) {
    EdgeWalk walk = {.view = view, .node = node};
    size_t degree = view_degree(view, node);
    for (size_t skip = degree - MIN(degree, most); skip > 0;) {
        walk.left = view_edge_run(view, node, walk.run++, &walk.next);
        size_t skipped = MIN(skip, walk.left);
        walk.next += skipped;
        walk.left -= skipped;
        skip -= skipped;
    }
    return walk;
}

const Value *facts_attribute(const View *view, Id node, Id name) {
    const Item *item = view_item(view, node);
    for (size_t i = 0; item && i < item->n_attributes; i++)
        if (item->attributes[i].name == name)
            return &item->attributes[i].value;
    return NULL;
}

static bool test_text(ValueTest *test, void *context, const char *text) {
    return test(context, &(Value){.kind = VALUE_TEXT, .text = text});
}

bool facts_any(const View *view, Id item, Id field, ValueTest *test, void *context) {
    const Value *value = facts_attribute(view, item, field);
    if (value && value->kind != VALUE_LIST && test(context, value))
        return true;
    if (value && value->kind == VALUE_LIST)
        for (const char *const *text = value->list; *text; text++)
            if (test_text(test, context, *text))
                return true;

    EdgeWalk walk = {.view = view, .node = item};
    for (const Edge *edge; (edge = edge_walk_next(&walk));)
        if (edge_gives_value(view, edge->node, (Edge){item, edge->relation, !edge->backward},
                             field) &&
            test_text(test, context, view_node_name(view, edge->node)))
            return true;
    return false;
}

bool facts_nodes_of_value(const View *view, Id field, const Value *value, Id nodes[static 2]) {
    if (value->kind != VALUE_TEXT || !view_all_linked(view, field))
        return false;
    // An attribute and a triple may lead to different nodes for the same text.
    Id named = view_find_node(view, value->text);
    nodes[0] = view_find_value(view, field, value->text);
    nodes[1] = named == nodes[0] ? NO_ID : named;
    return named == NO_ID || strcmp(view_node_name(view, named), value->text) == 0;
}

uint64_t value_key(const Value *value) {
    if (value->kind == VALUE_NUMBER || value->kind == VALUE_TIME) {
        double magnitude = value_magnitude(value) + 0.0; // turns -0 into 0
        return XXH3_64bits_withSeed(&magnitude, sizeof magnitude, 1);
    }
    const char *text = value->kind == VALUE_TEXT ? value->text : value->boolean ? "true" : "false";
    return XXH3_64bits(text, strlen(text));
}

static double text_magnitude(const char *text) {
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end != text && !*end)
        return isfinite(number) ? number : NAN;
    Time time;
    return end != text && time_parse_iso(text, &time) ? (double)time / SECOND : NAN;
}

double value_magnitude(const Value *value) {
    switch (value->kind) {
    case VALUE_NUMBER:
        return value->number;
    case VALUE_TIME:
        return (double)value->time / SECOND;
    case VALUE_TEXT:
        return text_magnitude(value->text);
    default:
        return NAN;
    }
}

Titles titles_find(const View *view) {
    static const char *const NAMES[] = {"title", "Title", "TITLE", "name", "Name", "NAME"};
    Titles titles = {.view = view};
    G_STATIC_ASSERT(G_N_ELEMENTS(NAMES) == G_N_ELEMENTS(titles.names));
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        Id name = view_find_relation(view, NAMES[i]);
        if (name != NO_ID)
            titles.names[titles.count++] = name;
    }
    return titles;
}

const char *title_of(const Titles *titles, Id node) {
    for (size_t i = 0; i < titles->count; i++) {
        const Value *value = facts_attribute(titles->view, node, titles->names[i]);
        if (value && value->kind == VALUE_TEXT && *value->text)
            return value->text;
    }
    return NULL;
}
