// Imports of items and of triples. Each is applied to a draft of its own, and then the rows that
// differ from the data it started from are stored.
#include "storage/database/staged.h"

#include <stdlib.h>
#include <string.h>

#include "storage/database/writes.h"

enum { ROWS_AT_ONCE = 4096 };

// About what the live data takes for a record beside its packed size, for a triple, and to link an
// edge.
enum { RECORD_BYTES = 512, TRIPLE_BYTES = 96, EDGE_BYTES = 64 };

static Id intern(Staging *staging, NameKind kind, const char *name) {
    return names_intern(&staging->names[kind], &staging->edit, name);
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
    if (!staged_afford(staging, (size_t)staging->aside->new_edges->len * EDGE_BYTES, error) ||
        !staged_reserve(staging, changes->len + 1, error))
        return false;
    draft_link(staging->aside); // here, or else the writer would have to
    for (size_t start = 0; start < changes->len; start += ROWS_AT_ONCE) {
        Slice slice = {staging, changes, start, MIN(ROWS_AT_ONCE, changes->len - start)};
        if (!staged_store(staging, put_slice, &slice, error))
            return false;
    }
    return true;
}

// ---- Items

// Nodes and relations are never forgotten, so one that is known now will be known at the commit.
static void need_name(Staging *staging, NameKind kind, const char *name) {
    if (names_find(&hold_view(staging->hold)->names[kind], name) == NO_ID)
        intern(staging, kind, name);
}

// With the nodes that its texts will lead to, since the draft aside may intern none.
static void need_attribute(Staging *staging, const AttributeInput *attribute) {
    need_name(staging, NAMES_RELATIONS, attribute->name);
    const char *const *texts;
    size_t count = attribute_describes(attribute) ? value_texts(&attribute->value, &texts) : 0;
    for (size_t i = 0; i < count; i++) {
        ValueName buffer;
        const char *node = state_value_name(attribute->name, texts[i], buffer);
        if (node)
            need_name(staging, NAMES_NODES, node);
    }
}

bool staging_add_item(Staging *staging, const ItemInput *item, Error *error) {
    if (!item_check(item, error) || (!staging->spools->len && !staged_spool(staging, error)))
        return false;
    need_name(staging, NAMES_NODES, item->item);
    for (size_t i = 0; i < item->n_attributes; i++)
        need_attribute(staging, &item->attributes[i]);
    for (const char *const *alias = item->aliases; alias && *alias; alias++)
        need_name(staging, NAMES_NODES, *alias);

    Blob *blob = &staging->blob;
    FILE *spool = staging->spools->pdata[0];
    pack_item_row(blob, item);
    staging->n_rows++;
    return staged_afford(staging, blob->size + RECORD_BYTES, error) &&
           spool_write(spool, &blob->size, sizeof blob->size, error) &&
           spool_write(spool, blob->bytes, blob->size, error);
}

// The row lasts until the next is read.
static bool read_item_row(Staging *staging, ItemInput *row, Error *error) {
    FILE *spool = staging->spools->pdata[0];
    size_t size;
    if (!spool_read(spool, &size, sizeof size, error) ||
        !staged_afford(staging, size + RECORD_BYTES, error))
        return false;
    arena_reset(&staging->arena);
    char *bytes = arena_new(&staging->arena, char, size);
    return spool_read(spool, bytes, size, error) &&
           unpack_item_row((Packed){bytes, size}, &staging->arena, row, error);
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
        if (!staged_afford(staging, RECORD_BYTES, error))
            return false;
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
    if ((staging->n_rows && !spool_rewind(staging->spools->pdata[0], error)) ||
        !staged_intern(staging, error))
        return false;
    Draft *aside = staging->aside;
    g_autofree bool *in_file = g_new0(bool, view_node_limit(&aside->view));
    for (uint64_t i = 0; i < staging->n_rows; i++) {
        ItemInput row;
        if (!read_item_row(staging, &row, error))
            return false;
        Id node = names_find(&aside->view.names[NAMES_NODES], row.item);
        ItemMode mode = {.afresh = options.replace && !in_file[node], .imported = true};
        in_file[node] = true;
        if (!draft_write_item(aside, &row, mode, &staging->result.aliases_refused, error))
            return false;
    }
    if (options.replace && !hide_absent_items(staging, in_file, options, error))
        return false;
    list_changed_items(staging, in_file);
    return store_changes(staging, aside->changed_items, error);
}

// ---- Triples

// The order of a node's edges, so that each one lands at the end of its run.
static int triple_compare(const void *a, const void *b) {
    const Triple *left = a, *right = b;
    int order = id_compare(&left->head, &right->head);
    order = order ? order : id_compare(&left->tail, &right->tail);
    return order ? order : id_compare(&left->relation, &right->relation);
}

// Memory then follows the distinct triples, however often the file repeats them.
static void thin_triples(Staging *staging) {
    GArray *rows = staging->rows;
    g_array_set_size(rows, sort_unique(rows->data, rows->len, sizeof(Triple), triple_compare));
    staging->most_row_bytes = MAX(staging->most_row_bytes, rows->len * sizeof(Triple));
    staging->row_bytes = 0;
}

// Gives the latest rows their heads and tails.
static bool name_ends(Staging *staging, Error *error) {
    Inbox *inbox = &staging->inbox;
    size_t count = inbox->count;
    if (!staged_afford(staging, inbox->text_bytes + count * NAME_OVERHEAD, error))
        return false;
    inbox->count = inbox->text_bytes = 0;
    Id ids[NAMES_TOGETHER];
    names_intern_together(&staging->names[NAMES_NODES], &staging->edit, inbox->ends, count, ids);
    for (size_t i = 0; i < count; i += 2) {
        Triple *row = &g_array_index(staging->rows, Triple, staging->rows->len - (count - i) / 2);
        row->head = ids[i];
        row->tail = ids[i + 1];
    }
    if (staging->row_bytes > staging->most_row_bytes)
        thin_triples(staging);
    return true;
}

bool staging_add_triple(Staging *staging, const TripleInput *triple, Error *error) {
    if (!triple_check(triple, error))
        return false;
    Triple row = {.relation = intern(staging, NAMES_RELATIONS, triple->relation)};
    g_array_append_val(staging->rows, row);
    staging->n_rows++;
    staging->row_bytes += sizeof row;
    Inbox *inbox = &staging->inbox;
    inbox->ends[inbox->count++] = inbox_keep(inbox, triple->head);
    inbox->ends[inbox->count++] = inbox_keep(inbox, triple->tail);
    return staged_afford(staging, strlen(triple->relation), error) &&
           (inbox->count < NAMES_TOGETHER || name_ends(staging, error));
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
    if (!name_ends(staging, error) || !staged_intern(staging, error))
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
    for (size_t i = 0; i < count; i++) {
        if (!staged_afford(staging, TRIPLE_BYTES, error))
            return false;
        counts->added += draft_set_fact(staging->aside, facts[i], true);
    }
    counts->repeated = staging->n_rows - counts->added;
    return store_changes(staging, staging->aside->changed_facts, error);
}
