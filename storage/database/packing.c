#include "storage/database/packing.h"

#include <string.h>
#include <zlib.h>

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "floats and checksums are stored as they lie");

enum {
    EVENT_VERDICT = 3, // a mask
    EVENT_TYPE = 4,
    EVENT_TIME = 8,
    EVENT_FLOAT = 16,
    EVENT_DOUBLE = 32,
    EVENT_ID = 64,
    EVENT_REQUEST_ID = 128,
};
enum { RECORD_HIDDEN = 1, RECORD_DELETED = 2 };
enum { ATTRIBUTE_DESCRIBES = 1, ATTRIBUTE_CHOSEN = 2 };
enum { LONGEST_NUMBER = 10 };

// ---- Writing

void blob_clear(Blob *blob) {
    g_free(blob->bytes);
    *blob = (Blob){0};
}

static uint8_t *room(Blob *blob, size_t size) {
    if (blob->capacity - blob->size < size) {
        blob->capacity = 2 * (blob->size + size) + 64;
        blob->bytes = g_realloc(blob->bytes, blob->capacity);
    }
    return blob->bytes + blob->size;
}

static void put_bytes(Blob *blob, const void *bytes, size_t size) {
    memcpy(room(blob, size), bytes, size);
    blob->size += size;
}

static void put_number(Blob *blob, uint64_t number) {
    uint8_t *out = room(blob, LONGEST_NUMBER);
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    blob->size = (size_t)(out - blob->bytes);
}

// Unsigned, so that a difference may wrap.
static void put_time(Blob *blob, uint64_t time) {
    put_number(blob, time << 1 ^ -(time >> 63));
}

static void put_text(Blob *blob, const char *text) {
    put_bytes(blob, text, strlen(text) + 1);
}

static void put_ids(Blob *blob, const Id *ids, size_t count) {
    put_number(blob, count);
    for (size_t i = 0; i < count; i++)
        put_number(blob, ids[i]);
}

void pack_checksum(Blob *batch) {
    uint32_t checksum = (uint32_t)crc32_z(0, batch->bytes, batch->size);
    put_bytes(batch, &checksum, sizeof checksum);
}

static void put_event(Blob *blob, const Event *event, Id last_type) {
    float narrow = (float)event->value;
    uint8_t flags = event->verdict | (event->type != last_type ? EVENT_TYPE : 0) |
                    (event->time != NO_TIME ? EVENT_TIME : 0) | (event->id ? EVENT_ID : 0) |
                    (event->request_id ? EVENT_REQUEST_ID : 0);
    if (!isnan(event->value))
        flags |= narrow == event->value ? EVENT_FLOAT : EVENT_DOUBLE;
    put_bytes(blob, &flags, 1);
    put_number(blob, event->item);
    if (flags & EVENT_TYPE)
        put_number(blob, event->type);
    if (flags & EVENT_TIME) {
        put_time(blob, (uint64_t)event->time - (uint64_t)blob->last_time);
        blob->last_time = event->time;
    }
    if (flags & EVENT_FLOAT)
        put_bytes(blob, &narrow, sizeof narrow);
    if (flags & EVENT_DOUBLE)
        put_bytes(blob, &event->value, sizeof event->value);
    if (event->id)
        put_text(blob, event->id);
    if (event->request_id)
        put_text(blob, event->request_id);
}

void pack_events(Blob *batch, Id user, const History *history, uint32_t first, uint32_t count) {
    put_number(batch, user);
    put_number(batch, count);
    for (uint32_t i = first; i < first + count; i++) {
        Event event = history_event(history, i);
        put_event(batch, &event, i > first ? history_at(history, i - 1)->type : 0);
    }
}

static void put_value(Blob *blob, const Value *value) {
    const char *const *texts;
    size_t count = value_texts(value, &texts);
    put_number(blob, value->kind);
    if (value->kind == VALUE_NUMBER)
        put_bytes(blob, &value->number, sizeof value->number);
    else if (value->kind == VALUE_TIME)
        put_time(blob, (uint64_t)value->time);
    else if (value->kind == VALUE_BOOLEAN)
        put_number(blob, value->boolean);
    else if (value->kind == VALUE_LIST)
        put_number(blob, count);
    for (size_t i = 0; i < count; i++)
        put_text(blob, texts[i]);
}

void pack_record(Blob *blob, const Record *record) {
    const Item *item = &record->item;
    blob->size = 0;
    put_number(blob, (item->hidden ? RECORD_HIDDEN : 0) | (record->deleted ? RECORD_DELETED : 0));
    put_ids(blob, item->aliases, item->n_aliases);
    put_number(blob, item->n_attributes);
    for (size_t i = 0; i < item->n_attributes; i++) {
        const Attribute *attribute = &item->attributes[i];
        put_number(blob, attribute->name);
        put_number(blob, (attribute->describes ? ATTRIBUTE_DESCRIBES : 0) |
                             (attribute->chosen ? ATTRIBUTE_CHOSEN : 0));
        put_value(blob, &attribute->value);
    }
    pack_checksum(blob);
}

void pack_selection(Blob *blob, const Selection *selection) {
    blob->size = 0;
    put_number(blob, selection->first_batch);
    put_number(blob, selection->last_batch);
    put_number(blob, selection->type);
    put_time(blob, (uint64_t)selection->after);
    put_time(blob, (uint64_t)selection->before);
    put_ids(blob, selection->items, selection->n_items);
    pack_checksum(blob);
}

void pack_item_row(Blob *blob, const ItemInput *row) {
    blob->size = 0;
    put_text(blob, row->item);
    put_number(blob, row->hidden);
    put_value(blob, &(Value){row->aliases ? VALUE_LIST : VALUE_BOOLEAN, .list = row->aliases});
    put_number(blob, row->n_attributes);
    for (size_t i = 0; i < row->n_attributes; i++) {
        const AttributeInput *attribute = &row->attributes[i];
        put_text(blob, attribute->name);
        put_number(blob, attribute->describes);
        put_number(blob, attribute->erase);
        if (!attribute->erase)
            put_value(blob, &attribute->value);
    }
    pack_checksum(blob);
}

// ---- Reading

// After a fault it stands at the end and gives zeros, so that callers need to check only once.
typedef struct {
    const uint8_t *at, *end;
    bool faulty;
    Time last_time;
} Reader;

bool stored_damage(Error *error, const char *what) {
    return error_set(error, ERROR_DAMAGED,
                     "the database is damaged (%s does not read back); restore a backup", what);
}

static uint64_t fault(Reader *reader) {
    reader->faulty = true;
    reader->at = reader->end;
    return 0;
}

static Reader reader_new(Packed packed) {
    uint32_t checksum;
    if (packed.size < sizeof checksum)
        return (Reader){.faulty = true};
    size_t size = packed.size - sizeof checksum;
    Reader reader = {.at = packed.bytes, .end = (const uint8_t *)packed.bytes + size};
    memcpy(&checksum, reader.end, sizeof checksum);
    if (checksum != crc32_z(0, reader.at, size))
        fault(&reader);
    return reader;
}

static bool reader_finish(const Reader *reader, const char *what, Error *error) {
    return (!reader->faulty && reader->at == reader->end) || stored_damage(error, what);
}

static void get_bytes(Reader *reader, void *bytes, size_t size) {
    if ((size_t)(reader->end - reader->at) < size) {
        memset(bytes, (int)fault(reader), size);
        return;
    }
    memcpy(bytes, reader->at, size);
    reader->at += size;
}

static uint64_t get_number(Reader *reader) {
    uint64_t number = 0;
    for (unsigned shift = 0; reader->at != reader->end && shift < 64; shift += 7) {
        uint8_t byte = *reader->at++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return fault(reader);
}

static uint32_t get_below(Reader *reader, uint64_t limit) {
    uint64_t number = get_number(reader);
    return (uint32_t)(number < limit ? number : fault(reader));
}

// Of things that take at least a byte each.
static uint32_t get_count(Reader *reader) {
    return get_below(reader, (uint64_t)(reader->end - reader->at));
}

static uint64_t get_time(Reader *reader) {
    uint64_t zigzag = get_number(reader);
    return zigzag >> 1 ^ -(zigzag & 1);
}

static const char *get_text(Reader *reader) {
    const char *text = (const char *)reader->at;
    const uint8_t *nul =
        reader->faulty ? NULL : memchr(text, '\0', (size_t)(reader->end - reader->at));
    if (!nul || !g_utf8_validate(text, -1, NULL)) {
        fault(reader);
        return "";
    }
    reader->at = nul + 1;
    return text;
}

static const Id *get_nodes(Reader *reader, const View *view, Arena *arena, size_t *count) {
    *count = get_count(reader);
    Id *nodes = arena_new(arena, Id, *count);
    for (size_t i = 0; i < *count; i++)
        nodes[i] = get_below(reader, view_node_limit(view));
    return nodes;
}

// `event` comes in as the last one.
static void get_event(Reader *reader, Id n_nodes, Id n_types, Event *event) {
    uint8_t flags;
    get_bytes(reader, &flags, 1);
    event->verdict = flags & EVENT_VERDICT;
    event->item = get_below(reader, n_nodes);
    if (flags & EVENT_TYPE)
        event->type = get_below(reader, n_types);
    event->time = NO_TIME;
    if (flags & EVENT_TIME)
        event->time = reader->last_time = (Time)((uint64_t)reader->last_time + get_time(reader));
    float narrow = NO_VALUE;
    if (flags & EVENT_FLOAT)
        get_bytes(reader, &narrow, sizeof narrow);
    event->value = narrow;
    if (flags & EVENT_DOUBLE)
        get_bytes(reader, &event->value, sizeof event->value);
    event->id = flags & EVENT_ID ? get_text(reader) : NULL;
    event->request_id = flags & EVENT_REQUEST_ID ? get_text(reader) : NULL;
    if (event->type >= n_types || event->verdict > VERDICT_UNWANTED)
        fault(reader);
}

bool unpack_batch(Packed packed, uint64_t batch, const View *view, ListOf list_of, void *context,
                  Error *error) {
    Id n_nodes = view_node_limit(view), n_types = view->names[NAMES_TYPES].count;
    Reader reader = reader_new(packed);
    while (reader.at != reader.end) {
        Id user = get_below(&reader, view_user_limit(view));
        uint32_t count = get_count(&reader);
        if (reader.faulty)
            break;
        History *list = list_of(context, user);
        history_reserve(list, count);
        for (Event event = {.batch = batch}; count > 0; count--) {
            get_event(&reader, n_nodes, n_types, &event);
            history_append(list, &event);
        }
    }
    return reader_finish(&reader, "a batch of events", error);
}

static void list_free(void *list) {
    history_clear(list);
    g_free(list);
}

GHashTable *lists_new(void) {
    return g_hash_table_new_full(NULL, NULL, NULL, list_free);
}

History *lists_get(void *lists, Id user) {
    History *list = g_hash_table_lookup(lists, GUINT_TO_POINTER(user));
    if (!list) {
        list = g_new0(History, 1);
        g_hash_table_insert(lists, GUINT_TO_POINTER(user), list);
    }
    return list;
}

static Value get_value(Reader *reader, Arena *arena) {
    Value value = {.kind = get_below(reader, VALUE_LIST + 1)};
    if (value.kind == VALUE_TEXT) {
        value.text = get_text(reader);
    } else if (value.kind == VALUE_NUMBER) {
        get_bytes(reader, &value.number, sizeof value.number);
    } else if (value.kind == VALUE_TIME) {
        value.time = (Time)get_time(reader);
    } else if (value.kind == VALUE_BOOLEAN) {
        value.boolean = get_number(reader);
    } else {
        size_t count = get_count(reader);
        const char **list = arena_new0(arena, const char *, count + 1);
        for (size_t i = 0; i < count; i++)
            list[i] = get_text(reader);
        value.list = list;
    }
    return value;
}

bool unpack_record(Packed packed, const View *view, Arena *arena, Record *record, Error *error) {
    Reader reader = reader_new(packed);
    uint64_t flags = get_number(&reader);
    *record = (Record){.item.hidden = flags & RECORD_HIDDEN, .deleted = flags & RECORD_DELETED};
    Item *item = &record->item;
    item->aliases = get_nodes(&reader, view, arena, &item->n_aliases);
    item->n_attributes = get_count(&reader);
    Attribute *attributes = arena_new(arena, Attribute, item->n_attributes);
    item->attributes = attributes;
    for (size_t i = 0; i < item->n_attributes; i++) {
        attributes[i].name = get_below(&reader, view_relation_limit(view));
        flags = get_number(&reader);
        attributes[i].describes = flags & ATTRIBUTE_DESCRIBES;
        attributes[i].chosen = flags & ATTRIBUTE_CHOSEN;
        attributes[i].value = get_value(&reader, arena);
    }
    return reader_finish(&reader, "an item's record", error);
}

bool unpack_selection(Packed packed, const View *view, Arena *arena, Selection *selection,
                      Error *error) {
    Reader reader = reader_new(packed);
    selection->first_batch = get_number(&reader);
    selection->last_batch = get_number(&reader);
    selection->type = (Id)get_number(&reader);
    selection->after = (Time)get_time(&reader);
    selection->before = (Time)get_time(&reader);
    selection->items = get_nodes(&reader, view, arena, &selection->n_items);
    return reader_finish(&reader, "a deletion", error);
}

bool unpack_item_row(Packed packed, Arena *arena, ItemInput *row, Error *error) {
    Reader reader = reader_new(packed);
    row->item = get_text(&reader);
    row->hidden = get_number(&reader);
    Value aliases = get_value(&reader, arena);
    row->aliases = aliases.kind == VALUE_LIST ? aliases.list : NULL;
    row->n_attributes = get_count(&reader);
    AttributeInput *attributes = arena_new0(arena, AttributeInput, row->n_attributes);
    row->attributes = attributes;
    for (size_t i = 0; i < row->n_attributes; i++) {
        attributes[i].name = get_text(&reader);
        attributes[i].describes = get_number(&reader);
        attributes[i].erase = get_number(&reader);
        if (!attributes[i].erase)
            attributes[i].value = get_value(&reader, arena);
    }
    return reader_finish(&reader, "an import's temporary file", error);
}
