#include "storage/import/triples.h"

#include <inttypes.h>
#include <string.h>

#include "storage/table/input_file.h"

// Keeps a linked graph's own ids apart from the items' ids, which may look the same.
#define ENTITY_PREFIX "entity:"

typedef struct {
    Column *fields[FIELD_COUNT];
    Staging *staging;
    json_t *items_of; // by entity, an array of item ids; NULL without a link file
    const View *view;
    uint64_t facts_about_items, facts_enough;
} Reader;

static Reading read_link(Scan *scan, void *context, Error *error) {
    Reader *reader = context;
    char rooms[2][ID_ROOM];
    const char *item, *entity;
    Reading reading = scan_id(scan, reader->fields[FIELD_ITEM], FIELD_ITEM, rooms[0], &item, error);
    if (reading == READ_OK)
        reading = scan_id(scan, reader->fields[FIELD_HEAD], FIELD_HEAD, rooms[1], &entity, error);
    if (reading != READ_OK)
        return reading;
    if (!json_object_get(reader->items_of, entity))
        json_object_set_new(reader->items_of, entity, json_array());
    json_array_append_new(json_object_get(reader->items_of, entity), json_string(item));
    return READ_OK;
}

static bool load_links(const ImportOptions *graph, json_t *items_of, Error *error) {
    g_autoptr(InputFile) file = input_file_open(graph->link, error);
    ImportOptions options = {
        .kind = IMPORT_ITEMS, .header = HEADER_OPTIONAL, .encoding = graph->encoding};
    g_autoptr(Scan) scan =
        file ? scan_open(fileno(file), &options, (ImportWatcher){0}, error) : NULL;
    if (!scan)
        return false;
    if (scan->table->n_columns != 2)
        return error_set(error, ERROR_INVALID,
                         "the file needs two columns, item and entity, and has %zu",
                         scan->table->n_columns);
    bool entity_first = name_rank(table_name(scan->table, 0), NAME_ENTITY) > 0;
    Reader reader = {.items_of = items_of,
                     .fields = {[FIELD_ITEM] = &scan->columns[entity_first],
                                [FIELD_HEAD] = &scan->columns[!entity_first]}};
    return scan_rows(scan, read_link, &reader, error);
}

static bool add(Reader *reader, const TripleInput *triple, Error *error) {
    const View *view = reader->view;
    if (reader->facts_about_items < reader->facts_enough)
        reader->facts_about_items += view_is_item(view, view_find_node(view, triple->head)) ||
                                     view_is_item(view, view_find_node(view, triple->tail));
    return staging_add_triple(reader->staging, triple, error);
}

// The nodes that an entity of a linked graph stands for. A new reference.
static json_t *nodes_of(const Reader *reader, const char *entity) {
    json_t *items = json_object_get(reader->items_of, entity);
    return items ? json_incref(items)
                 : json_pack("[s+]", strstr(entity, "://") ? "" : ENTITY_PREFIX, entity);
}

static bool add_linked(Reader *reader, const TripleInput *triple, Error *error) {
    json_auto_t *heads = nodes_of(reader, triple->head);
    json_auto_t *tails = nodes_of(reader, triple->tail);
    for (size_t h = 0; h < json_array_size(heads); h++)
        for (size_t t = 0; t < json_array_size(tails); t++) {
            TripleInput linked = {json_string_value(json_array_get(heads, h)), triple->relation,
                                  json_string_value(json_array_get(tails, t))};
            if (!add(reader, &linked, error))
                return false;
        }
    return true;
}

static const RowField FIELDS[] = {FIELD_HEAD, FIELD_RELATION, FIELD_TAIL};

static Reading read_row(Scan *scan, void *context, Error *error) {
    Reader *reader = context;
    char rooms[3][ID_ROOM];
    const char *ids[3];
    for (size_t i = 0; i < 3; i++) {
        Reading reading =
            scan_id(scan, reader->fields[FIELDS[i]], FIELDS[i], rooms[i], &ids[i], error);
        if (reading != READ_OK)
            return reading;
    }
    TripleInput triple = {ids[0], ids[1], ids[2]};
    return row_outcome((reader->items_of ? add_linked : add)(reader, &triple, error), error);
}

bool triples_scan(Scan *scan, const View *view, Staging *staging, Error *error) {
    json_auto_t *items_of = scan->options->link ? json_object() : NULL;
    if (items_of && !load_links(scan->options, items_of, error))
        return error_prefix(error, "link: ");
    Reader reader = {.staging = staging,
                     .items_of = items_of,
                     .view = view,
                     .facts_enough = (view_counts(view)->items + 19) / 20};
    if (!scan_find_fields(scan, FIELDS, 3, 3, reader.fields, error) ||
        !scan_rows(scan, read_row, &reader, error))
        return false;
    if (reader.facts_about_items < MIN(reader.facts_enough, (scan->rows + 19) / 20))
        scan_warn(scan,
                  "the graph and the items hardly share ids: %" PRIu64 " of these triples name an "
                  "item; for a graph with ids of its own, kgrec import takes --link",
                  reader.facts_about_items);
    return true;
}
