// An item may have several rows, together or apart: a shop's variants, or one row for each tag.
// Relations, lists and aliases gather the values of all of them. Of anything else the first counts.
// A row that names a parent is a variant: it adds aliases, and fills what that product leaves
// empty. Only items that still have rows to come are held here.
#include "storage/import/items.h"

#include <inttypes.h>
#include <string.h>

#include "storage/import/key.h"
#include "storage/import/lists.h"
#include "storage/import/roles.h"

// One cell, read.
typedef struct {
    size_t column; // of Roles
    Value value;   // a list is still its text
    const char *attribute;
    bool of_variant;
} Entry;

typedef struct {
    Roles roles;
    Staging *staging;
    GHashTable *waiting; // by id, a GArray of Entry that own their text
    GArray *entries;     // of the current row
    GPtrArray *elements;
    uint64_t *misfit_lines; // by column, the first whose cell does not fit its role; 0 for none
    GStringChunk *option_names;
    Arena arena;
} Reader;

static void clear_entry(void *data) {
    Entry *entry = data;
    if (entry->value.kind == VALUE_TEXT)
        g_free((char *)entry->value.text);
}

static Reading read_typed(const ItemColumn *item, Cell cell, Value *value, Error *error) {
    if (item->role == AS_NUMBER) {
        value->kind = VALUE_NUMBER;
        return column_number(item->column, cell, &value->number, error);
    }
    if (item->role == AS_TIME) {
        value->kind = VALUE_TIME;
        return column_time(item->column, cell, &value->time, error);
    }
    value->kind = VALUE_BOOLEAN;
    if (!*cell.text)
        return READ_NOTHING;
    if (text_as_flag(cell.text, &value->boolean))
        return READ_OK;
    value->boolean = item->role == AS_HIDDEN && text_is_date(cell.text, NULL); // as in deleted_at
    return value->boolean ? READ_OK
                          : read_bad(error, "\"%.60s\" is neither true nor false", cell.text);
}

static bool says_nothing(const ItemColumn *item, Cell cell) {
    if (!cell_is_empty(cell)) // Shopify has this name for the only variant of a product
        return !item->declared && strcmp(cell.text, "Default Title") == 0;
    // An export writes empty text as "" under a declared role.
    return !(cell.quoted && name_declared_role(column_name(item->column)) &&
             (item->role == AS_LABEL || item->role == AS_RELATION));
}

// WooCommerce lists a whole gallery, and the first is the main image.
static const char *first_link(const char *text, Arena *arena) {
    const char *second = g_str_has_prefix(text, "http") ? strstr(text, ", http") : NULL;
    if (!second)
        return text;
    char *first = arena_strdup(arena, text);
    first[second - text] = '\0';
    return first;
}

static Reading read_cell(Reader *reader, size_t column, Value *value, Error *error) {
    const ItemColumn *item = &reader->roles.columns[column];
    Cell cell = column_cell(item->column);
    if (item->role == AS_IGNORED || item->role == AS_PARENT || says_nothing(item, cell))
        return READ_NOTHING;
    if (item->role >= AS_NUMBER && item->role != AS_ALIASES) {
        Reading reading = read_typed(item, cell, value, error);
        if (reading != READ_BAD || item->declared)
            return scan_cell_outcome(item->column, reading, error);
        if (!reader->misfit_lines[column])
            reader->misfit_lines[column] = item->column->table->line;
        if (!item->attribute)
            return READ_NOTHING;
    }
    *value = (Value){.kind = VALUE_TEXT, .text = cell.text};
    if (item->role == AS_LABEL && !item->declared)
        value->text = first_link(cell.text, &reader->arena);
    if (item->role != AS_ALIASES)
        return READ_OK;
    char *room = arena_new(&reader->arena, char, ID_ROOM);
    return scan_cell_outcome(item->column, column_id(item->column, cell, room, &value->text, error),
                             error);
}

static const char *const *finish_list(Reader *reader, GPtrArray *elements) {
    g_ptr_array_add(elements, NULL);
    return arena_copy(&reader->arena, elements->pdata, elements->len, sizeof(char *));
}

static void drop_repeats(GPtrArray *elements) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    guint kept = 0;
    for (guint i = 0; i < elements->len; i++)
        if (g_hash_table_add(seen, text_key(elements->pdata[i])))
            elements->pdata[kept++] = elements->pdata[i];
    g_ptr_array_set_size(elements, (gint)kept);
}

// Merges the entries of one column, which are in the order of their rows.
static AttributeInput merge(Reader *reader, const Entry *entries, size_t count) {
    const ItemColumn *item = &reader->roles.columns[entries->column];
    AttributeInput attribute = {
        .name = entries->attribute, .value = entries->value, .describes = CHOICE_NO};
    if (item->role != AS_RELATION && item->role != AS_LIST && item->role != AS_LABELS)
        return attribute;

    GPtrArray *elements = reader->elements;
    g_ptr_array_set_size(elements, 0);
    bool has_lists = false;
    for (size_t i = 0; i < count; i++) {
        const char *text = entries[i].value.text;
        // A column of single values may have a list here and there.
        bool is_list = item->role != AS_RELATION || (!item->declared && list_is_certain(text));
        if (is_list)
            list_split(text, item->separator, &reader->arena, elements);
        else
            g_ptr_array_add(elements, (char *)text);
        has_lists |= is_list;
    }
    bool has_paths =
        !item->declared && item->role != AS_LABELS && list_add_ancestors(elements, &reader->arena);
    if (count > 1 || has_paths)
        drop_repeats(elements);
    if (has_lists || elements->len > 1)
        attribute.value = (Value){.kind = VALUE_LIST, .list = finish_list(reader, elements)};
    bool is_stray = !item->declared && attribute.value.kind == VALUE_TEXT &&
                    !text_describes(attribute.value.text);
    attribute.describes = item->role == AS_LABELS || is_stray ? CHOICE_NO : CHOICE_YES;
    return attribute;
}

static int by_column(const void *left, const void *right) {
    const Entry *a = left, *b = right;
    if (a->column == b->column)
        return a->of_variant - b->of_variant;
    return a->column > b->column ? 1 : -1;
}

// How many entries from the first are of its column, and with `alike` of its kind of row too.
static size_t count_run(const Entry *first, const Entry *end, bool alike) {
    const Entry *entry = first;
    while (entry < end && entry->column == first->column &&
           (!alike || entry->of_variant == first->of_variant))
        entry++;
    return entry - first;
}

static bool stage(Reader *reader, const char *id, GArray *gathered, Error *error) {
    g_array_sort(gathered, by_column); // stable
    AttributeInput *attributes = arena_new(&reader->arena, AttributeInput, reader->roles.count);
    ItemInput input = {.item = id, .attributes = attributes};
    g_autoptr(GPtrArray) aliases = g_ptr_array_new();
    const Entry *entries = (const Entry *)gathered->data;
    for (size_t i = 0, count; i < gathered->len; i += count) {
        const ItemColumn *item = &reader->roles.columns[entries[i].column];
        const Entry *end = entries + gathered->len;
        count = count_run(&entries[i], end, false);
        if (item->attribute)
            attributes[input.n_attributes++] =
                merge(reader, &entries[i], count_run(&entries[i], end, true));
        else if (item->role == AS_ALIASES || item->role == AS_PARENT)
            for (size_t j = i; j < i + count; j++)
                list_split(entries[j].value.text, item->separator, &reader->arena, aliases);
        else if (input.hidden != CHOICE_YES && !entries[i].of_variant)
            input.hidden =
                entries[i].value.boolean == (item->role == AS_HIDDEN) ? CHOICE_YES : CHOICE_NO;
    }
    for (guint own; g_ptr_array_find_with_equal_func(aliases, id, g_str_equal, &own);)
        g_ptr_array_remove_index(aliases, own);
    if (aliases->len > 0)
        input.aliases = finish_list(reader, aliases);
    return staging_add_item(reader->staging, &input, error);
}

// Keeps the current row's entries with those of the item's earlier rows.
static GArray *gather(Reader *reader, const char *id) {
    GArray *gathered = g_hash_table_lookup(reader->waiting, id);
    if (!gathered) {
        gathered = g_array_new(FALSE, FALSE, sizeof(Entry));
        g_array_set_clear_func(gathered, clear_entry);
        g_hash_table_insert(reader->waiting, g_strdup(id), gathered);
    }
    for (guint i = 0; i < reader->entries->len; i++) {
        Entry entry = g_array_index(reader->entries, Entry, i);
        if (entry.value.kind == VALUE_TEXT)
            entry.value.text = g_strdup(entry.value.text);
        g_array_append_val(gathered, entry);
    }
    return gathered;
}

static const char *attribute_name(Reader *reader, const ItemColumn *item) {
    g_autofree char *name =
        item->named_by ? name_as_attribute(column_cell(item->named_by).text) : NULL;
    return name && *name && !roles_have_attribute(&reader->roles, name)
               ? g_string_chunk_insert_const(reader->option_names, name)
               : item->attribute;
}

// Fills reader->entries. A variant's own id becomes an alias, in the place of its parent's.
static Reading read_entries(Reader *reader, const char *id, bool is_variant, Error *error) {
    arena_reset(&reader->arena);
    g_array_set_size(reader->entries, 0);
    for (Entry entry = {.of_variant = is_variant}; entry.column < reader->roles.count;
         entry.column++) {
        const ItemColumn *item = &reader->roles.columns[entry.column];
        Reading reading = READ_OK;
        if (item->role == AS_PARENT && is_variant)
            entry.value = (Value){.kind = VALUE_TEXT, .text = id};
        else
            reading = read_cell(reader, entry.column, &entry.value, error);
        if (reading >= READ_BAD)
            return reading;
        if (reading == READ_OK) {
            entry.attribute = attribute_name(reader, item);
            g_array_append_val(reader->entries, entry);
        }
    }
    return READ_OK;
}

static Reading read_row(Scan *scan, void *context, Error *error) {
    Reader *reader = context;
    char room[ID_ROOM];
    const char *id;
    Reading reading = scan_id(scan, reader->roles.id, FIELD_ITEM, room, &id, error);
    if (reading != READ_OK)
        return reading;
    const Product *product = variants_product(reader->roles.variants, scan->table->cells);
    if ((reading = read_entries(reader, id, product != NULL, error)) != READ_OK)
        return reading;
    void *key = text_key(column_cell(reader->roles.id).text), *rows_left;
    if (product) {
        key = product->key;
        id = product->id;
    } else if (variants_is_one(reader->roles.variants, scan->table->cells)) {
        return scan_skip(scan, "variant whose parent is not in the file");
    }
    if (!g_hash_table_lookup_extended(reader->roles.rows_left, key, NULL, &rows_left))
        return row_outcome(stage(reader, id, reader->entries, error), error);
    if (!name_check("item", id, error))
        return READ_BAD;
    GArray *gathered = gather(reader, id);
    if (rows_left) {
        g_hash_table_insert(reader->roles.rows_left, key,
                            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(rows_left) - 1));
        return READ_OK;
    }
    bool staged = stage(reader, id, gathered, error);
    g_hash_table_remove(reader->waiting, id);
    return row_outcome(staged, error);
}

// Items are left waiting when one of their rows was skipped.
static bool stage_waiting(Reader *reader, Error *error) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, reader->waiting);
    for (void *id, *gathered; g_hash_table_iter_next(&iterator, &id, &gathered);) {
        arena_reset(&reader->arena);
        if (!stage(reader, id, gathered, error))
            return error_prefix(error, "item \"%.60s\": ", (char *)id);
    }
    return true;
}

static void warn_of_misfits(Scan *scan, const Reader *reader) {
    for (size_t i = 0; i < reader->roles.count; i++) {
        const ItemColumn *item = &reader->roles.columns[i];
        if (reader->misfit_lines[i] && !item->attribute)
            scan_warn(scan,
                      "some cells of \"%s\" are neither true nor false, and hide nothing; the "
                      "first is on line %" PRIu64,
                      column_name(item->column), reader->misfit_lines[i]);
        else if (reader->misfit_lines[i])
            scan_warn(scan,
                      "\"%s\" is a %s, but some cells are not and stay text; the first is on line "
                      "%" PRIu64,
                      item->attribute, COLUMN_ROLES[item->role], reader->misfit_lines[i]);
    }
}

static guint hash_id(const void *id) {
    return (guint)GPOINTER_TO_SIZE(text_key(id));
}

bool items_scan(Scan *scan, Staging *staging, Error *error) {
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(hash_id, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    g_autoptr(GPtrArray) elements = g_ptr_array_new();
    g_autofree uint64_t *misfit_lines = g_new0(uint64_t, scan->table->n_columns);
    g_autoptr(GStringChunk) option_names = g_string_chunk_new(256);
    Reader reader = {.staging = staging,
                     .option_names = option_names,
                     .waiting = waiting,
                     .entries = entries,
                     .elements = elements,
                     .misfit_lines = misfit_lines};
    bool succeeded = roles_decide(scan, &reader.roles, error) &&
                     scan_rows(scan, read_row, &reader, error) && stage_waiting(&reader, error);
    if (succeeded)
        warn_of_misfits(scan, &reader);
    roles_clear(&reader.roles);
    arena_clear(&reader.arena);
    return succeeded;
}
