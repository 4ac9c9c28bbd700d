// Items and triples.
#include <string.h>

#include "core/base/times.h"
#include "server/routes/change.h"

#define LARGEST_EXACT_INTEGER INT64_C(999999999999999) // numbers keep 15 digits

static bool read_value(const Fields *attributes, const char *name, Value *value, Error *error) {
    const json_t *given = field_value(attributes, name);
    switch (json_typeof(given)) {
    case JSON_STRING:
        value->kind = VALUE_TIME;
        if (!time_parse_iso(json_string_value(given), &value->time))
            *value = (Value){.kind = VALUE_TEXT, .text = json_string_value(given)};
        return true;
    case JSON_INTEGER:
    case JSON_REAL:
        *value = (Value){.kind = VALUE_NUMBER, .number = json_number_value(given)};
        return (json_integer_value(given) >= -LARGEST_EXACT_INTEGER &&
                json_integer_value(given) <= LARGEST_EXACT_INTEGER) ||
               error_set(error, ERROR_INVALID,
                         "'%s' has more digits than a number keeps; send it as text", name);
    case JSON_TRUE:
    case JSON_FALSE:
        *value = (Value){.kind = VALUE_BOOLEAN, .boolean = json_is_true(given)};
        return true;
    case JSON_ARRAY: {
        IdList list = {0};
        bool valid = field_ids(attributes, name, MAX_LIST_LENGTH, &list, error);
        *value = (Value){.kind = VALUE_LIST, .list = list.ids};
        return valid;
    }
    default:
        return error_set(error, ERROR_INVALID,
                         "'%s' must be text, a number, true, false or a list of text, not an "
                         "object; give each of its parts an attribute",
                         name);
    }
}

static bool read_attributes(json_t *object, Arena *arena, ItemInput *item, Error *error) {
    AttributeInput *attributes = arena_new0(arena, AttributeInput, json_object_size(object));
    item->attributes = attributes;
    const Fields fields = {.object = object, .arena = arena};
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        AttributeInput *attribute = &attributes[item->n_attributes++];
        *attribute = (AttributeInput){.name = name, .erase = json_is_null(value)};
        if (!attribute->erase && !read_value(&fields, name, &attribute->value, error))
            return error_prefix(error, "attributes: ");
    }
    return true;
}

// The id comes from the path when there is one there, and the body may then repeat it.
static bool read_item_id(const Request *request, const Fields *fields, ItemInput *item,
                         Error *error) {
    const char *in_path = item->item = request->parameters[0];
    return (in_path || field_require(fields, "item", error)) &&
           field_id(fields, "item", &item->item, error) &&
           (!in_path || strcmp(in_path, item->item) == 0 ||
            error_set(error, ERROR_INVALID,
                      "'item' differs from the id in the path; leave it out"));
}

static bool read_item(Request *request, json_t *value, Arena *arena, void *input, Error *error) {
    ItemInput *item = input;
    Fields fields;
    json_t *attributes = NULL;
    IdList aliases = {0};
    bool hidden = false;
    if (!fields_open(&fields, value, NAMES("item", "attributes", "hidden", "aliases"), arena,
                     error) ||
        !read_item_id(request, &fields, item, error) ||
        !field_object(&fields, "attributes", &attributes, error) ||
        !field_boolean(&fields, "hidden", &hidden, error) ||
        !field_ids(&fields, "aliases", MAX_LIST_LENGTH, &aliases, error))
        return false;
    item->aliases = aliases.ids;
    if (field_value(&fields, "hidden"))
        item->hidden = hidden ? CHOICE_YES : CHOICE_NO;
    return read_attributes(attributes, arena, item, error) && item_check(item, error);
}

static bool read_items(Request *request, Change *change, Error *error) {
    if (request->parameters[0] && json_is_array(request->json))
        return error_set(error, ERROR_INVALID, "expected one item; an array goes to /items");
    change->write.items = read_batch(request, change, sizeof(ItemInput), read_item, error);
    return change->write.items != NULL;
}

static bool put_items(Request *request, Error *error) {
    return submit_change(request, WRITE_PUT_ITEMS, read_items, error);
}

static bool patch_items(Request *request, Error *error) {
    return submit_change(request, WRITE_PATCH_ITEMS, read_items, error);
}

static bool delete_item(Request *request, Error *error) {
    return submit_change(request, WRITE_DELETE_ITEM, read_path_id, error);
}

// The reply has the shape that PUT takes.
static bool get_item(Request *request, Error *error) {
    const View *view = request_view(request);
    Id node = view_find_node(view, request->parameters[0]);
    if (node == NO_ID || !view_is_item(view, node))
        return error_set(error, ERROR_NOT_FOUND, "there is no item '%.200s'",
                         request->parameters[0]);
    const Item *item = view_item(view, node) ? view_item(view, node) : &(Item){0};

    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_text(&out, "item", view_node_name(view, node));
    put_open(&out, "attributes", '{');
    for (size_t i = 0; i < item->n_attributes; i++) {
        put_key(&out, view_relation_name(view, item->attributes[i].name));
        put_value(&out, NULL, &item->attributes[i].value);
    }
    put_close(&out, '}');
    put_boolean(&out, "hidden", item->hidden);
    put_open(&out, "aliases", '[');
    for (size_t i = 0; i < item->n_aliases; i++)
        put_text(&out, NULL, view_node_name(view, item->aliases[i]));
    put_close(&out, ']');
    put_close(&out, '}');
    return reply_written(request, 200, &out);
}

static bool read_triple(Request *request G_GNUC_UNUSED, json_t *value, Arena *arena, void *input,
                        Error *error) {
    TripleInput *triple = input;
    Names names = NAMES("head", "relation", "tail");
    const char **parts[] = {&triple->head, &triple->relation, &triple->tail};
    Fields fields;
    if (!fields_open(&fields, value, names, arena, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (!field_require(&fields, names[i], error) ||
            !field_id(&fields, names[i], parts[i], error))
            return false;
    return triple_check(triple, error);
}

static bool read_triples(Request *request, Change *change, Error *error) {
    change->write.triples = read_batch(request, change, sizeof(TripleInput), read_triple, error);
    return change->write.triples != NULL;
}

static bool post_triples(Request *request, Error *error) {
    return submit_change(request, WRITE_ADD_TRIPLES, read_triples, error);
}

static bool delete_triples(Request *request, Error *error) {
    return submit_change(request, WRITE_DELETE_TRIPLES, read_triples, error);
}

const Route CATALOGUE_ROUTES[] = {
    {"GET", "/items/{id}", get_item, .role = ROLE_API},
    {"PUT", "/items/{id}", put_items, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {"PATCH", "/items/{id}", patch_items, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {"DELETE", "/items/{id}", delete_item, .role = ROLE_API, .writes = true},
    {"POST", "/items", put_items, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {"PATCH", "/items", patch_items, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {"POST", "/triples", post_triples, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {"DELETE", "/triples", delete_triples, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {0},
};
