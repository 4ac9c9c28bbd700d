#include "server/queries/conditions.h"

#include <math.h>

#include "core/rank/facts.h"
#include "core/rank/filter.h"

// The first six are in the order of Test. "all" makes one TEST_IN of each value.
static const char *const OPERATORS[] = {"in", "not", "lt", "lte", "gt", "gte", "all", NULL};
enum { ALL = TEST_AT_LEAST + 1 };

typedef struct {
    Arena *arena;
    size_t count, n_values;
    Condition *all;
} Conditions;

static bool find_field(const Caller *caller, const View *view, const char *name, Id *field,
                       Error *error) {
    if (!caller_sees(caller, name))
        return error_set(error, ERROR_FORBIDDEN,
                         "a browser token may not use \"%s\". The server's --public-fields lists "
                         "the attributes and relations that it may.",
                         name);
    *field = view_find_relation(view, name);
    return true;
}

static bool read_value(const json_t *json, Value *value, Error *error) {
    if (json_is_string(json))
        *value = (Value){.kind = VALUE_TEXT, .text = json_string_value(json)};
    else if (json_is_number(json))
        *value = (Value){.kind = VALUE_NUMBER, .number = json_number_value(json)};
    else if (json_is_boolean(json))
        *value = (Value){.kind = VALUE_BOOLEAN, .boolean = json_is_true(json)};
    else
        return error_set(error, ERROR_INVALID,
                         "a value must be text, a number or a boolean, not %s",
                         value_kind_name(json));
    return true;
}

// An integer is read as its digits, which match both the number and an id too long for a double.
static bool read_values(Conditions *conditions, const json_t *operand, Condition *condition,
                        Error *error) {
    size_t count = json_is_array(operand) ? json_array_size(operand) : 1;
    conditions->n_values += count;
    if (conditions->n_values > MAX_FILTER_VALUES)
        return error_set(error, ERROR_TOO_LARGE, "a filter may hold up to %d values in all",
                         MAX_FILTER_VALUES);
    Value *values = arena_new(conditions->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        const json_t *json = json_is_array(operand) ? json_array_get(operand, i) : operand;
        values[i].kind = VALUE_TEXT;
        if (json_is_integer(json)
                ? !value_as_id(json, "value", conditions->arena, &values[i].text, error)
                : !read_value(json, &values[i], error))
            return false;
    }
    condition->n_values = count;
    condition->values = values;
    return true;
}

static bool add_condition(Conditions *conditions, Id field, size_t kind, const json_t *operand,
                          Error *error) {
    Condition condition = {.field = field, .test = kind == ALL ? TEST_IN : (Test)kind};
    if (!read_values(conditions, operand, &condition, error))
        return false;
    if (condition.test > TEST_NOT &&
        (json_is_array(operand) || isnan(value_magnitude(condition.values))))
        return error_set(error, ERROR_INVALID,
                         "\"%s\" needs one number, or one time such as \"2024-03-01T14:30:00Z\"",
                         OPERATORS[kind]);
    if (kind != ALL) {
        conditions->all[conditions->count++] = condition;
        return true;
    }
    for (size_t i = 0; i < condition.n_values; i++)
        conditions->all[conditions->count++] = (Condition){field, TEST_IN, 1, &condition.values[i]};
    return true;
}

static bool add_conditions(Conditions *conditions, Id field, json_t *tests, Error *error) {
    if (!json_is_object(tests))
        return add_condition(conditions, field, TEST_IN, tests, error);
    Fields operators;
    if (!fields_open(&operators, tests, OPERATORS, conditions->arena, error))
        return false;
    for (size_t i = 0; OPERATORS[i]; i++) {
        const json_t *operand = json_object_get(tests, OPERATORS[i]);
        if (operand && !add_condition(conditions, field, i, operand, error))
            return false;
    }
    return true;
}

static bool read_by_field(const Fields *body, const char *name, size_t most, json_t **object,
                          Error *error) {
    *object = NULL;
    if (!field_object(body, name, object, error))
        return false;
    return json_object_size(*object) <= most ||
           error_set(error, ERROR_TOO_LARGE, "\"%s\" may name up to %zu fields", name, most);
}

bool read_filter(const Fields *body, const Caller *caller, const Desk *desk, Query *query,
                 Error *error) {
    json_t *filter, *tests;
    if (!read_by_field(body, "filter", MAX_FILTER_FIELDS, &filter, error))
        return false;
    if (json_object_size(filter) == 0)
        return true;
    // Each operator before ALL makes one condition for a field, and ALL makes one for each value.
    Conditions conditions = {
        .arena = desk->arena,
        .all = arena_new(desk->arena, Condition, ALL * MAX_FILTER_FIELDS + MAX_FILTER_VALUES)};
    const char *name;
    json_object_foreach(filter, name, tests) {
        Id field = NO_ID;
        if (!find_field(caller, desk->view, name, &field, error) ||
            !add_conditions(&conditions, field, tests, error))
            return error_prefix(error, "\"filter\" on \"%s\": ", name);
    }
    query->filter = filter_new(desk, conditions.all, conditions.count);
    return true;
}

bool read_caps(const Fields *body, const Caller *caller, const Desk *desk, Query *query,
               Error *error) {
    Fields limits = {.arena = desk->arena};
    if (!read_by_field(body, "cap", MAX_CAPS, &limits.object, error))
        return false;
    Cap *caps = arena_new(desk->arena, Cap, MAX_CAPS);
    query->caps = caps;
    const char *name;
    json_t *value;
    json_object_foreach(limits.object, name, value) {
        Id field = NO_ID;
        int64_t most = INT32_MAX;
        if (!find_field(caller, desk->view, name, &field, error) ||
            !field_integer(&limits, name, 1, INT32_MAX, &most, error))
            return error_prefix(error, "\"cap\": ");
        caps[query->n_caps++] = (Cap){field, (uint32_t)most};
    }
    return true;
}

bool read_wanted_fields(const Fields *body, const Caller *caller, const Desk *desk, Ids *wanted,
                        Error *error) {
    IdList names = {0};
    if (!field_ids(body, "fields", MAX_WANTED_FIELDS, &names, error))
        return false;
    Id *fields = arena_new(desk->arena, Id, names.count);
    *wanted = (Ids){0, names.given ? fields : NULL};
    for (size_t i = 0; i < names.count; i++) {
        Id field = NO_ID;
        if (!find_field(caller, desk->view, names.ids[i], &field, error))
            return error_prefix(error, "\"fields\": ");
        if (!ids_hold(*wanted, field))
            fields[wanted->count++] = field;
    }
    return true;
}

static void warn_if_unknown(JsonWriter *out, const View *view, const char *name, size_t *count) {
    if (!name || view_find_relation(view, name) != NO_ID)
        return;
    if ((*count)++ == 0)
        put_open(out, "warnings", '[');
    g_autofree char *text = g_strdup_printf("no item has the field \"%s\"", name);
    put_text(out, NULL, text);
}

void put_unknown_fields(JsonWriter *out, const Fields *body, const View *view) {
    size_t count = 0, i;
    const char *name;
    json_t *value;
    for (Names option = NAMES("filter", "cap"); *option; option++)
        json_object_foreach(field_value(body, *option), name, value) {
            warn_if_unknown(out, view, name, &count);
        }
    json_array_foreach(field_value(body, "fields"), i, value) {
        warn_if_unknown(out, view, json_string_value(value), &count);
    }
    if (count)
        put_close(out, ']');
}
