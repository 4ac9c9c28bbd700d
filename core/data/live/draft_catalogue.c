// Changes to records and facts, and to the edges that follow from both. An edge exists for as long
// as a fact or an attribute says so.
#include "core/data/live/draft.h"

#include <stdlib.h>
#include <string.h>

static const Record NO_RECORD = {0};

static const Record *record_or_none(const Draft *draft, Id node) {
    const Record *record = state_record(&draft->view, node);
    return record ? record : &NO_RECORD;
}

static void unsettle(Draft *draft, Id node) {
    g_array_append_val(draft->unsettled, node);
}

// ---- Facts

static bool derives(const Record *record, Edge edge) {
    return record->n_edges &&
           bsearch(&edge, record->edges, record->n_edges, sizeof edge, edge_compare);
}

bool draft_set_fact(Draft *draft, Triple fact, bool present) {
    Catalogue *catalogue = &draft->view.catalogue;
    Edge edge = {fact.tail, fact.relation, false};
    if (state_has_fact(&draft->view, fact) == present)
        return false;
    EdgeSet *facts = table_put(catalogue->facts, &draft->edit, fact.head);
    (present ? edge_set_add : edge_set_remove)(facts, &draft->edit, edge);
    catalogue->n_facts += present ? 1 : UINT64_MAX;
    if (!derives(record_or_none(draft, fact.head), edge))
        draft_set_edge(draft, fact, present);
    g_array_append_val(draft->changed_facts, fact);
    draft->data_changed = draft->catalogue_changed = true;
    return true;
}

static Id intern_node(Draft *draft, const char *name) {
    return view_current_node(&draft->view, draft_intern(draft, NAMES_NODES, name));
}

Triple draft_fact(Draft *draft, const TripleInput *input) {
    Triple fact = {.head = intern_node(draft, input->head)};
    fact.relation = draft_intern(draft, NAMES_RELATIONS, input->relation);
    fact.tail = intern_node(draft, input->tail);
    return fact;
}

// ---- Records

// Returns how many edges it wrote.
static size_t attribute_edges(Draft *draft, Id node, const Attribute *attribute, Edge *edges) {
    View *view = &draft->view;
    const char *const *texts;
    size_t n_texts = value_texts(&attribute->value, &texts), count = 0;
    for (size_t i = 0; attribute->describes && i < n_texts; i++) {
        ValueName buffer;
        const char *name =
            state_value_name(view_relation_name(view, attribute->name), texts[i], buffer);
        Id value = name ? draft_intern(draft, NAMES_NODES, name) : node;
        if (value != node)
            edges[count++] = (Edge){value, attribute->name, false};
    }
    bool all_linked = count == (attribute->value.kind == VALUE_LIST ? n_texts : 1);
    if (!all_linked && view_all_linked(view, attribute->name))
        *table_put(view->catalogue.unlinked, &draft->edit, attribute->name) = true;
    return count;
}

static void derive_edges(Draft *draft, Id node, Record *record) {
    const Item *item = &record->item;
    const char *const *texts;
    size_t room = 0, count = 0;
    for (size_t a = 0; a < item->n_attributes; a++)
        room += value_texts(&item->attributes[a].value, &texts);
    Edge *edges = arena_new(&draft->scratch, Edge, room);
    for (size_t a = 0; a < item->n_attributes; a++)
        count += attribute_edges(draft, node, &item->attributes[a], edges + count);
    record->edges = edges;
    record->n_edges = sort_unique(edges, count, sizeof *edges, edge_compare);
}

// Adds or removes the edges that `record` makes, and that nothing else does.
static void set_own_edges(Draft *draft, Id node, const Record *record, const Record *other,
                          bool present) {
    for (size_t i = 0; i < record->n_edges; i++) {
        const Edge *edge = &record->edges[i];
        Triple triple = {node, edge->relation, edge->node};
        if (!derives(other, *edge) && !state_has_fact(&draft->view, triple))
            draft_set_edge(draft, triple, present);
    }
}

// An alias that is its own owner is an alias no more.
static void set_owner(Draft *draft, Id alias, Id owner) {
    if (view_current_node(&draft->view, alias) == owner)
        return;
    census_move_alias(&draft->census, &draft->view, alias, owner);
    *table_put(draft->view.catalogue.alias_of, &draft->edit, alias) =
        owner == alias ? 0 : owner + 1;
    unsettle(draft, alias);
}

static void swap_aliases(Draft *draft, Id node, const Item *old, const Item *item) {
    // Replay may meet the new owner's record before the old owner's.
    for (size_t i = 0; i < old->n_aliases; i++) {
        const Id *alias = &old->aliases[i];
        if (view_current_node(&draft->view, *alias) == node &&
            !(item->n_aliases &&
              bsearch(alias, item->aliases, item->n_aliases, sizeof *alias, id_compare)))
            set_owner(draft, *alias, *alias);
    }
    for (size_t i = 0; i < item->n_aliases; i++)
        set_owner(draft, item->aliases[i], node);
}

bool draft_set_record(Draft *draft, Id node, Record record) {
    const Record *old = state_record(&draft->view, node), *before = record_or_none(draft, node);
    if (old && record_equal(old, &record))
        return false;
    ArenaMark mark = arena_mark(&draft->scratch);
    derive_edges(draft, node, &record);
    set_own_edges(draft, node, before, &record, false);
    set_own_edges(draft, node, &record, before, true);
    swap_aliases(draft, node, &before->item, &record.item);
    *table_put(draft->view.catalogue.records, &draft->edit, node) =
        record_copy(&draft->edit, &record);
    edit_drop(&draft->edit, old);
    arena_rewind(&draft->scratch, mark);

    unsettle(draft, node);
    g_array_append_val(draft->changed_items, node);
    draft->data_changed = draft->catalogue_changed = true;
    return true;
}

void draft_delete_item(Draft *draft, Id node) {
    const Item *old = &record_or_none(draft, node)->item;
    draft_set_record(
        draft, node,
        (Record){.item = {.n_aliases = old->n_aliases, .aliases = old->aliases}, .deleted = true});
}

// ---- From input to record

// Takes `alias` off the item that has it. Only an import may take it from one that is not deleted.
static bool release_alias(Draft *draft, Id alias, ItemMode mode, Error *error) {
    const View *view = &draft->view;
    Id owner = view_current_node(view, alias);
    if (owner == alias)
        return true;
    Record record = *state_record(view, owner);
    if (!record.deleted && !mode.imported)
        return error_set(
            error, ERROR_CONFLICT,
            "\"%s\" is an alias of item \"%s\"; take it out of that item's aliases first",
            view_node_name(view, alias), view_node_name(view, owner));
    Id *kept = arena_new(&draft->scratch, Id, record.item.n_aliases);
    size_t count = 0;
    for (size_t i = 0; i < record.item.n_aliases; i++)
        if (record.item.aliases[i] != alias)
            kept[count++] = record.item.aliases[i];
    record.item.aliases = kept;
    record.item.n_aliases = count;
    draft_set_record(draft, owner, record);
    return true;
}

static bool take_aliases(Draft *draft, Id node, const char *const *names, ItemMode mode, Item *item,
                         uint64_t *refused, Error *error) {
    const View *view = &draft->view;
    size_t count = mode.imported ? item->n_aliases : 0;
    Id *aliases = arena_new(&draft->scratch, Id, count + g_strv_length((char **)names));
    if (count)
        memcpy(aliases, item->aliases, count * sizeof *aliases);
    for (; *names; names++) {
        Id alias = draft_intern(draft, NAMES_NODES, *names);
        if (alias == node)
            continue;
        // A deleted item may become an alias, unless it still stands for aliases of its own.
        if (view_item(view, alias) || record_or_none(draft, alias)->item.n_aliases) {
            if (!mode.imported)
                return error_set(
                    error, ERROR_CONFLICT,
                    "aliases: \"%s\" is an item in its own right; empty its aliases and "
                    "delete it first",
                    *names);
            ++*refused;
        } else if (view_current_node(view, alias) == node ||
                   release_alias(draft, alias, mode, error)) {
            aliases[count++] = alias;
        } else {
            return error_prefix(error, "aliases: ");
        }
    }
    item->aliases = aliases;
    item->n_aliases = sort_unique(aliases, count, sizeof *aliases, id_compare);
    return true;
}

static Attribute attribute_from(const AttributeInput *input, Id name, const Attribute *earlier) {
    bool said = input->describes != CHOICE_UNSAID, kept = !said && earlier && earlier->chosen;
    return (Attribute){.name = name,
                       .describes = kept ? earlier->describes : attribute_describes(input),
                       .chosen = said || kept,
                       .value = input->value};
}

static size_t find_attribute(const Item *item, Id name) {
    size_t place = 0;
    while (place < item->n_attributes && item->attributes[place].name != name)
        place++;
    return place;
}

static void take_attributes(Draft *draft, const ItemInput *input, const Item *old, Item *item) {
    Attribute *attributes =
        arena_new(&draft->scratch, Attribute, item->n_attributes + input->n_attributes);
    if (item->n_attributes)
        memcpy(attributes, item->attributes, item->n_attributes * sizeof *attributes);
    item->attributes = attributes;
    for (size_t i = 0; i < input->n_attributes; i++) {
        const AttributeInput *given = &input->attributes[i];
        Id name = draft_intern(draft, NAMES_RELATIONS, given->name);
        size_t place = find_attribute(item, name), earlier = find_attribute(old, name);
        if (!given->erase) {
            attributes[place] = attribute_from(
                given, name, earlier < old->n_attributes ? &old->attributes[earlier] : NULL);
            item->n_attributes = MAX(item->n_attributes, place + 1);
        } else if (place < item->n_attributes) {
            memmove(attributes + place, attributes + place + 1,
                    (--item->n_attributes - place) * sizeof *attributes);
        }
    }
}

static bool build_item(Draft *draft, Id node, const ItemInput *input, ItemMode mode, Item *item,
                       uint64_t *refused, Error *error) {
    if (!release_alias(draft, node, mode, error))
        return false;
    const Item *old = &record_or_none(draft, node)->item;
    *item = mode.afresh ? (Item){0} : *old;
    if (input->hidden != CHOICE_UNSAID)
        item->hidden = input->hidden == CHOICE_YES;
    take_attributes(draft, input, mode.imported ? &NO_RECORD.item : old, item);
    if (input->aliases && !take_aliases(draft, node, input->aliases, mode, item, refused, error))
        return false;
    if (item->n_attributes > MAX_ATTRIBUTES || item->n_aliases > MAX_LIST_LENGTH)
        return error_set(error, ERROR_TOO_LARGE,
                         "item \"%s\" would have more than %d attributes or %d aliases",
                         input->item, MAX_ATTRIBUTES, MAX_LIST_LENGTH);
    return true;
}

bool draft_write_item(Draft *draft, const ItemInput *input, ItemMode mode, uint64_t *refused,
                      Error *error) {
    ArenaMark mark = arena_mark(&draft->scratch);
    Id node = draft_intern(draft, NAMES_NODES, input->item);
    Record record = {0};
    bool built = build_item(draft, node, input, mode, &record.item, refused, error);
    if (built)
        draft_set_record(draft, node, record);
    arena_rewind(&draft->scratch, mark);
    return built;
}
