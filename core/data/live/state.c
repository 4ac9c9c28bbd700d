// The parts of view.h that are plain look-ups. Those that interpret a history are in reading.c.
#include "core/data/live/state.h"

#include <string.h>

// ---- Names

Id view_current_user(const View *view, Id user) {
    Id merged_into = table_get(view->users, user)->merged_into;
    if (merged_into)
        return merged_into - 1;
    return names_text(&view->names[NAMES_USERS], user) ? user : NO_ID;
}

Id view_current_node(const View *view, Id node) {
    Id item = *table_get(view->catalogue.alias_of, node);
    return item ? item - 1 : node;
}

Id view_find_user(const View *view, const char *name) {
    return view_current_user(view, names_find(&view->names[NAMES_USERS], name));
}

Id view_find_node(const View *view, const char *name) {
    return view_current_node(view, names_find(&view->names[NAMES_NODES], name));
}

Id view_find_relation(const View *view, const char *name) {
    return names_find(&view->names[NAMES_RELATIONS], name);
}

const char *state_value_name(const char *attribute, const char *text, ValueName buffer) {
    size_t length = strlen(text);
    if (!length || length > MAX_NAME_BYTES)
        return NULL;
    if (strspn(text, "0123456789") < length)
        return text;
    g_snprintf(buffer, sizeof(ValueName), "%s:%s", attribute, text);
    return buffer;
}

Id view_find_value(const View *view, Id relation, const char *text) {
    ValueName buffer;
    const char *attribute = view_relation_name(view, relation);
    const char *name = attribute ? state_value_name(attribute, text, buffer) : NULL;
    return name ? names_find(&view->names[NAMES_NODES], name) : NO_ID;
}

const char *view_user_name(const View *view, Id user) {
    bool merged = table_get(view->users, user)->merged_into;
    return merged ? NULL : names_text(&view->names[NAMES_USERS], user);
}

const char *view_node_name(const View *view, Id node) {
    return names_text(&view->names[NAMES_NODES], node);
}

const char *view_relation_name(const View *view, Id relation) {
    return names_text(&view->names[NAMES_RELATIONS], relation);
}

Id view_user_limit(const View *view) {
    return view->names[NAMES_USERS].count;
}

Id view_node_limit(const View *view) {
    return view->names[NAMES_NODES].count;
}

Id view_relation_limit(const View *view) {
    return view->names[NAMES_RELATIONS].count;
}

char *state_digest(const View *view, const char *user) {
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)view->erasure_key,
                                     ERASURE_KEY_LENGTH, user, -1);
}

Time state_erased_at(const View *view, const char *user) {
    if (!view->erased.count)
        return NO_TIME;
    g_autofree char *digest = state_digest(view, user);
    Id found = names_find(&view->erased, digest);
    return found == NO_ID ? NO_TIME : *table_get(view->erased_at, found);
}

// ---- The catalogue

const Item *view_item(const View *view, Id node) {
    const Record *record = state_record(view, node);
    return record && !record->deleted ? &record->item : NULL;
}

bool view_is_item(const View *view, Id node) {
    return *table_get(view->statuses, node) & STATUS_ITEM;
}

bool view_is_deleted(const View *view, Id node) {
    const Record *record = state_record(view, node);
    return record && record->deleted;
}

bool view_recommendable(const View *view, Id node) {
    return *table_get(view->statuses, node) & state_recommendable(view);
}

size_t view_item_log_length(const View *view) {
    return view->item_log_length;
}

Id view_item_log(const View *view, size_t position) {
    return *table_get(view->item_log, (uint32_t)position);
}

uint32_t view_popularity(const View *view, Id item) {
    return table_get(view->audiences, item)->likers;
}

// ---- The graph

uint32_t view_degree(const View *view, Id node) {
    return table_get(view->catalogue.edges, node)->degree;
}

size_t view_edge_run(const View *view, Id node, size_t run, const Edge **edges) {
    return edge_set_run(table_get(view->catalogue.edges, node), run, edges);
}

bool view_has_edge(const View *view, Id node, Edge edge) {
    return edge_set_has(table_get(view->catalogue.edges, node), edge);
}

bool view_all_linked(const View *view, Id relation) {
    return !*table_get(view->catalogue.unlinked, relation);
}

size_t view_fact_run(const View *view, Id node, size_t run, const Edge **edges) {
    return edge_set_run(table_get(view->catalogue.facts, node), run, edges);
}

// ---- The whole

const Counts *view_counts(const View *view) {
    return &view->counts;
}

void state_drop(View *view, Edit *edit) {
    Catalogue *catalogue = &view->catalogue;
    for (Id user = 0; user < view_user_limit(view); user++)
        history_drop(edit, state_history(view, user), NULL);
    for (Id node = 0; node < view_node_limit(view); node++) {
        edit_drop(edit, state_record(view, node));
        edge_set_drop(table_get(catalogue->facts, node), edit);
        edge_set_drop(table_get(catalogue->edges, node), edit);
    }
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        names_drop(&view->names[kind], edit);
    names_drop(&view->erased, edit);
    Pages *tables[] = {
        &view->type_rules.pages,   &view->users.pages,         &view->erased_at.pages,
        &view->audiences.pages,    &view->statuses.pages,      &view->item_log.pages,
        &catalogue->records.pages, &catalogue->alias_of.pages, &catalogue->facts.pages,
        &catalogue->edges.pages,   &catalogue->unlinked.pages};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        pages_drop(tables[i], edit);
    *view = (View){0};
}
