// Imports of items and of triples. Each is applied to a draft of its own, and then the rows that
// differ from the data it started from are stored.
#include "storage/database/staged.h"

#include <stdlib.h>

#include "storage/database/writes.h"

enum { ROWS_AT_ONCE = 2048 };

static Id intern(Staging *staging, NameKind kind, const char *name) {
    return names_intern(&staging->names[kind], &staging->edit, name);
}

static const char *keep_name(Staging *staging, NameKind kind, const char *name) {
    return names_text(&staging->names[kind], intern(staging, kind, name));
}

static bool check_loss(CommitOptions options, uint64_t lost, uint64_t total, const char *what,
                       Error *error) {
    return options.force || 5 * lost <= total ||
           error_set(error, ERROR_CONFLICT,
                     "the file lacks %lu of the %lu %s, which is over a fifth; if it is whole, add "
                     "force=true",
                     (unsigned long)lost, (unsigned long)total, what);
}

typedef struct {
    Staging *staging;
    GArray *changes;
    size_t start, count;
} Slice;

static bool put_slice(Session *session, void *context, Error *error) {
    const Slice *slice = context;
    const View *view = &slice->staging->aside->view;
    uint64_t first = slice->staging->first + slice->start;
    if (slice->staging->kind == IMPORT_ITEMS)
        return session_put_items(session, first, view,
                                 &g_array_index(slice->changes, Id, slice->start), slice->count,
                                 error);
    return session_put_facts(session, first, view,
                             &g_array_index(slice->changes, Triple, slice->start), slice->count,
                             error);
}

static bool store_changes(Staging *staging, GArray *changes, Error *error) {
    staging->aside->data_changed = staging->aside->catalogue_changed = changes->len;
    if (!staged_reserve(staging, changes->len + 1, error))
        return false;
    for (size_t start = 0; start < changes->len; start += ROWS_AT_ONCE) {
        Slice slice = {staging, changes, start, MIN(ROWS_AT_ONCE, changes->len - start)};
        if (!staged_store(staging, put_slice, &slice, error))
            return false;
    }
    return true;
}

// ---- Items

// Also interns the node that the text will lead to, since the draft aside may not.
static const char *keep_text(Staging *staging, const AttributeInput *attribute, const char *text,
                             bool describes) {
    ValueName buffer;
    const char *node = describes ? state_value_name(attribute->name, text, buffer) : NULL;
    const char *kept = node ? keep_name(staging, NAMES_NODES, node) : NULL;
    return node == text ? kept : g_string_chunk_insert(staging->texts, text);
}

static void keep_attribute(Staging *staging, AttributeInput *attribute) {
    attribute->name = keep_name(staging, NAMES_RELATIONS, attribute->name);
    if (attribute->erase)
        return;
    Value *value = &attribute->value;
    bool describes = attribute->describes == CHOICE_UNSAID ? value_describes(attribute->name, value)
                                                           : attribute->describes == CHOICE_YES;
    const char *const *texts;
    size_t count = value_texts(value, &texts);
    const char **copies = &value->text;
    if (value->kind == VALUE_LIST)
        value->list = copies = arena_new0(&staging->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        copies[i] = keep_text(staging, attribute, texts[i], describes);
}

bool staging_add_item(Staging *staging, const ItemInput *item, Error *error) {
    if (!item_check(item, error))
        return false;
    ItemInput row = *item;
    row.item = keep_name(staging, NAMES_NODES, item->item);
    AttributeInput *attributes =
        arena_copy(&staging->arena, item->attributes, item->n_attributes, sizeof *attributes);
    for (size_t i = 0; i < item->n_attributes; i++)
        keep_attribute(staging, &attributes[i]);
    row.attributes = attributes;
    if (item->aliases) {
        size_t count = g_strv_length((char **)item->aliases);
        const char **aliases = arena_new0(&staging->arena, const char *, count + 1);
        for (size_t i = 0; i < count; i++)
            aliases[i] = keep_name(staging, NAMES_NODES, item->aliases[i]);
        row.aliases = aliases;
    }
    g_array_append_val(staging->rows, row);
    return true;
}

static bool hide_absent_items(Staging *staging, const bool *in_file, CommitOptions options,
                              Error *error) {
    const View *base = staged_base(staging);
    uint64_t shown = 0;
    for (Id node = 0; node < view_node_limit(base); node++) {
        const Item *item = view_item(base, node);
        if (!item || item->hidden)
            continue;
        shown++;
        if (in_file[node])
            continue;
        Record record = *state_record(&staging->aside->view, node);
        record.item.hidden = true;
        draft_set_record(staging->aside, node, record);
        staging->result.counts.removed++;
    }
    return check_loss(options, staging->result.counts.removed, shown, "items", error);
}

// An item's rows may change its record and change it back, so only the outcome is compared.
static void list_changed_items(Staging *staging, const bool *in_file) {
    const View *base = staged_base(staging), *view = &staging->aside->view;
    GArray *changes = g_array_set_size(staging->aside->changed_items, 0);
    for (Id node = 0; node < view_node_limit(view); node++) {
        const Record *old = state_record(base, node), *record = state_record(view, node);
        bool changed = old != record && (!old || !record_equal(old, record));
        if (changed)
            g_array_append_val(changes, node);
        if (in_file[node])
            count_item(&staging->result.counts, view_item(base, node), changed);
    }
}

bool staged_prepare_items(Staging *staging, CommitOptions options, Error *error) {
    if (!staged_intern(staging, error))
        return false;
    Draft *aside = staging->aside;
    g_autofree bool *in_file = g_new0(bool, view_node_limit(&aside->view));
    for (guint i = 0; i < staging->rows->len; i++) {
        const ItemInput *row = &g_array_index(staging->rows, ItemInput, i);
        Id node = names_find(&aside->view.names[NAMES_NODES], row->item);
        ItemMode mode = {.afresh = options.replace && !in_file[node], .imported = true};
        in_file[node] = true;
        if (!draft_write_item(aside, row, mode, &staging->result.aliases_refused, error))
            return false;
    }
    if (options.replace && !hide_absent_items(staging, in_file, options, error))
        return false;
    list_changed_items(staging, in_file);
    return store_changes(staging, aside->changed_items, error);
}

// ---- Triples

bool staging_add_triple(Staging *staging, const TripleInput *triple, Error *error) {
    if (!triple_check(triple, error))
        return false;
    Triple row = {.head = intern(staging, NAMES_NODES, triple->head)};
    row.relation = intern(staging, NAMES_RELATIONS, triple->relation);
    row.tail = intern(staging, NAMES_NODES, triple->tail);
    g_array_append_val(staging->rows, row);
    return true;
}

// The order of a node's edges, so that each one lands at the end of its run.
static int triple_compare(const void *a, const void *b) {
    const Triple *left = a, *right = b;
    int order = id_compare(&left->head, &right->head);
    order = order ? order : id_compare(&left->tail, &right->tail);
    return order ? order : id_compare(&left->relation, &right->relation);
}

static void remove_absent_facts(Staging *staging, const Triple *facts, size_t count) {
    const View *base = staged_base(staging);
    const Edge *edges;
    for (Id head = 0; head < view_node_limit(base); head++)
        for (size_t run = 0, length; (length = view_fact_run(base, head, run, &edges)); run++)
            for (size_t i = 0; i < length; i++) {
                Triple fact = {head, edges[i].relation, edges[i].node};
                if (!count || !bsearch(&fact, facts, count, sizeof fact, triple_compare))
                    staging->result.counts.removed += draft_set_fact(staging->aside, fact, false);
            }
}

bool staged_prepare_triples(Staging *staging, CommitOptions options, Error *error) {
    if (!staged_intern(staging, error))
        return false;
    const View *base = staged_base(staging);
    const Id *nodes = staging->live_ids[NAMES_NODES],
             *relations = staging->live_ids[NAMES_RELATIONS];
    Triple *facts = (Triple *)staging->rows->data;
    for (guint i = 0; i < staging->rows->len; i++)
        facts[i] =
            (Triple){view_current_node(base, nodes[facts[i].head]), relations[facts[i].relation],
                     view_current_node(base, nodes[facts[i].tail])};
    size_t count = sort_unique(facts, staging->rows->len, sizeof *facts, triple_compare);

    WriteCounts *counts = &staging->result.counts;
    if (options.replace)
        remove_absent_facts(staging, facts, count);
    if (!check_loss(options, counts->removed, base->catalogue.n_facts, "triples", error))
        return false;
    for (size_t i = 0; i < count; i++)
        counts->added += draft_set_fact(staging->aside, facts[i], true);
    counts->repeated = staging->rows->len - counts->added;
    return store_changes(staging, staging->aside->changed_facts, error);
}
