#include "core/data/live/draft.h"

static GArray *list_of(size_t size) {
    return g_array_new(false, false, (guint)size);
}

Draft *draft_new(void) {
    Draft *draft = g_new0(Draft, 1);
    draft->unsettled = list_of(sizeof(Id));
    draft->new_edges = list_of(sizeof(Triple));
    draft->prepared = list_of(sizeof(Prepared));
    draft->changed_items = list_of(sizeof(Id));
    draft->changed_facts = list_of(sizeof(Triple));
    draft->changed_batches = list_of(sizeof(uint64_t));
    return draft;
}

static void each_list(Draft *draft, void (*action)(GArray *list)) {
    GArray *lists[] = {draft->unsettled,     draft->new_edges,     draft->prepared,
                       draft->changed_items, draft->changed_facts, draft->changed_batches};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        action(lists[i]);
}

// Frees the room too, which after an import is large.
static void empty_list(GArray *list) {
    g_free(g_array_steal(list, NULL));
}

void draft_discard(Draft *draft) {
    edit_discard(&draft->edit);
    census_reset(&draft->census);
    arena_reset(&draft->scratch);
    each_list(draft, empty_list);
    draft->data_changed = draft->catalogue_changed = false;
}

void draft_free(Draft *draft) {
    edit_discard(&draft->edit);
    census_clear(&draft->census);
    arena_clear(&draft->scratch);
    each_list(draft, g_array_unref);
    g_free(draft);
}

void draft_begin(Draft *draft, Live *live, const View *base) {
    draft->view = *base;
    draft->edit = edit_begin(live_epoch(live));
}

void draft_restart(Draft *draft, const EventTypes *event_types) {
    uint64_t generation = draft->view.counts.generation;
    state_drop(&draft->view, &draft->edit);
    draft->view.counts.generation = generation + 1;
    draft->view.event_types = event_types;
    draft->catalogue_changed = true;
    draft_settle(draft); // for the usual rating scale
}

Id draft_append_name(Draft *draft, NameKind kind, const char *name) {
    View *view = &draft->view;
    Id id = names_append(&view->names[kind], &draft->edit, name);
    if (kind == NAMES_TYPES)
        *table_put(view->type_rules, &draft->edit, id) = event_types_rule(view->event_types, name);
    return id;
}

Id draft_intern(Draft *draft, NameKind kind, const char *name) {
    Id id = names_find(&draft->view.names[kind], name);
    return id == NO_ID ? draft_append_name(draft, kind, name) : id;
}

// ---- What is derived

static unsigned status_of(const View *view, Id node) {
    const Record *record = state_record(view, node);
    unsigned status = STATUS_ITEM | STATUS_LOGGED | (view_degree(view, node) ? STATUS_IN_GRAPH : 0);
    if (view_current_node(view, node) != node || (record && record->deleted))
        return 0;
    if (record)
        return status | (record->item.hidden ? 0 : STATUS_LISTED);
    return table_get(view->audiences, node)->events ? status | STATUS_NO_RECORD : 0;
}

static void settle_node(Draft *draft, Id node) {
    View *view = &draft->view;
    unsigned old = *table_get(view->statuses, node);
    unsigned status = status_of(view, node) | (old & STATUS_LOGGED);
    if (status == old)
        return;
    if (!(old & STATUS_LOGGED))
        *table_put(view->item_log, &draft->edit, view->item_log_length++) = node;
    *table_put(view->statuses, &draft->edit, node) = (uint8_t)status;
    view->nodes_by_status[old]--; // wraps for status 0, which nothing sums
    view->nodes_by_status[status]++;
    draft->catalogue_changed = true;
}

void draft_settle(Draft *draft) {
    View *view = &draft->view;
    draft_link(draft);
    census_apply(&draft->census, view, &draft->edit, draft->unsettled, &draft->scratch);
    for (guint i = 0; i < draft->unsettled->len; i++)
        settle_node(draft, g_array_index(draft->unsettled, Id, i));
    g_array_set_size(draft->unsettled, 0);

    Counts *counts = &view->counts;
    counts->triples = view->catalogue.n_triples;
    counts->items = counts->items_in_graph = counts->items_without_record = 0;
    for (unsigned status = 0; status < STATUSES; status++) {
        uint32_t nodes = view->nodes_by_status[status];
        uint32_t recommendable = status & state_recommendable(view) ? nodes : 0;
        counts->items += recommendable;
        counts->items_in_graph += status & STATUS_IN_GRAPH ? recommendable : 0;
        counts->items_without_record += status & STATUS_NO_RECORD ? nodes : 0;
    }
}

void draft_publish(Draft *draft, Live *live) {
    draft_settle(draft);
    if (draft->catalogue_changed)
        draft->view.counts.catalogue_sequence = draft->view.counts.sequence;
    live_publish(live, &draft->view, &draft->edit);
    draft_discard(draft);
}

uint64_t draft_adopt(Draft *draft, Draft *aside, const Selection *own) {
    draft_link(aside);
    edit_absorb(&draft->edit, &aside->edit);
    census_absorb(&draft->census, &aside->census, &draft->view);
    for (guint i = 0; i < aside->unsettled->len; i++) {
        Id node = g_array_index(aside->unsettled, Id, i);
        census_move_alias(&draft->census, &draft->view, node,
                          view_current_node(&aside->view, node));
    }
    g_array_append_vals(draft->unsettled, aside->unsettled->data, aside->unsettled->len);
    draft->view.catalogue = aside->view.catalogue;
    if (aside->view.rating_scale != draft->view.rating_scale)
        census_doubt_all(&draft->census, &draft->view);
    draft->data_changed |= aside->data_changed;
    draft->catalogue_changed |= aside->catalogue_changed;
    uint64_t repeats = draft_adopt_histories(draft, aside->prepared, own);
    draft_discard(aside);
    return repeats;
}
