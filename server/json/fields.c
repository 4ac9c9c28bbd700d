#include "server/json/fields.h"

#include <string.h>

#include "core/base/times.h"
#include "core/data/input.h"

const char *value_kind_name(const json_t *value) {
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",      [JSON_ARRAY] = "a list",
        [JSON_STRING] = "text",           [JSON_INTEGER] = "an integer",
        [JSON_REAL] = "a decimal number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",           [JSON_NULL] = "null",
    };
    return names[json_typeof(value)];
}

static bool wrong_value(const json_t *value, const char *name, const char *wanted, Error *error) {
    if (json_is_object(value) || json_is_array(value))
        return error_set(error, ERROR_INVALID, "'%s' must be %s, not %s", name, wanted,
                         value_kind_name(value));
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    return error_set(error, ERROR_INVALID, "'%s' must be %s, not %.60s", name, wanted, text);
}

bool fields_open(Fields *fields, json_t *value, Names names, Arena *arena, Error *error) {
    *fields = (Fields){.object = value, .arena = arena};
    if (!json_is_object(value))
        return error_set(error, ERROR_INVALID, "expected a JSON object, not %s",
                         value_kind_name(value));
    for (void *at = json_object_iter(value); names && at; at = json_object_iter_next(value, at)) {
        const char *name = json_object_iter_key(at);
        if (!g_strv_contains(names, name)) {
            g_autofree char *valid = g_strjoinv(", ", (char **)names);
            return error_set(error, ERROR_INVALID, "unknown field '%.100s'; the valid ones are: %s",
                             name, valid);
        }
    }
    return true;
}

json_t *field_value(const Fields *fields, const char *name) {
    json_t *value = json_object_get(fields->object, name);
    return json_is_null(value) ? NULL : value;
}

bool field_require(const Fields *fields, const char *name, Error *error) {
    return field_value(fields, name) || error_set(error, ERROR_INVALID, "'%s' is required", name);
}

// The value, with a query string's text read as the number or boolean that it spells.
static json_t *scalar_value(const Fields *fields, const char *name) {
    json_t *value = field_value(fields, name);
    json_t *spelled = value && fields->all_text
                          ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL)
                          : NULL;
    return spelled ? spelled : json_incref(value);
}

bool field_text(const Fields *fields, const char *name, const char **text, Error *error) {
    const json_t *value = field_value(fields, name);
    if (!value)
        return true;
    if (!json_is_string(value))
        return wrong_value(value, name, "text", error);
    *text = json_string_value(value);
    return true;
}

bool field_boolean(const Fields *fields, const char *name, bool *value, Error *error) {
    json_auto_t *given = scalar_value(fields, name);
    if (!given)
        return true;
    if (!json_is_boolean(given))
        return wrong_value(given, name, "true or false", error);
    *value = json_is_true(given);
    return true;
}

bool field_integer(const Fields *fields, const char *name, int64_t min, int64_t max, int64_t *value,
                   Error *error) {
    json_auto_t *given = scalar_value(fields, name);
    if (!given)
        return true;
    json_int_t number = json_integer_value(given);
    if (!json_is_integer(given) || number < min || number > max) {
        g_autofree char *wanted =
            g_strdup_printf("an integer from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT, min, max);
        return wrong_value(given, name, wanted, error);
    }
    *value = number;
    return true;
}

bool field_number(const Fields *fields, const char *name, double *value, Error *error) {
    json_auto_t *given = scalar_value(fields, name);
    if (!given)
        return true;
    if (!json_is_number(given))
        return wrong_value(given, name, "a number", error);
    *value = json_number_value(given);
    return true;
}

bool field_time(const Fields *fields, const char *name, Time *time, Error *error) {
    const json_t *value = field_value(fields, name);
    if (!value || (json_is_string(value) && time_parse(json_string_value(value), time)) ||
        (json_is_number(value) && time_from_seconds(json_number_value(value), time)))
        return true;
    return wrong_value(
        value, name, "RFC 3339, such as \"2024-03-01T14:30:00Z\", or Unix time in seconds", error);
}

bool field_object(const Fields *fields, const char *name, json_t **object, Error *error) {
    json_t *value = field_value(fields, name);
    if (!value)
        return true;
    if (!json_is_object(value))
        return wrong_value(value, name, "an object", error);
    *object = value;
    return true;
}

bool value_as_id(const json_t *value, const char *name, Arena *arena, const char **id,
                 Error *error) {
    if (json_is_integer(value)) {
        char digits[24];
        g_snprintf(digits, sizeof digits, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        *id = arena_strdup(arena, digits);
        return true;
    }
    if (!json_is_string(value))
        return wrong_value(value, name, "text or an integer", error);
    *id = json_string_value(value);
    return name_check(name, *id, error);
}

bool field_id(const Fields *fields, const char *name, const char **id, Error *error) {
    const json_t *value = field_value(fields, name);
    return !value || value_as_id(value, name, fields->arena, id, error);
}

bool field_ids(const Fields *fields, const char *name, size_t max, IdList *list, Error *error) {
    const json_t *value = field_value(fields, name);
    if (!value)
        return true;
    if (!json_is_array(value))
        return wrong_value(value, name, "a list of ids", error);
    size_t count = json_array_size(value);
    if (count > max)
        return error_set(error, ERROR_TOO_LARGE, "'%s' has %zu ids; the limit is %zu", name, count,
                         max);
    const char **ids = arena_new0(fields->arena, const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        if (!value_as_id(json_array_get(value, i), "id", fields->arena, &ids[i], error))
            return error_prefix(error, "%s[%zu]: ", name, i);
    *list = (IdList){.given = true, .count = count, .ids = ids};
    return true;
}

bool field_choice(const Fields *fields, const char *name, Names choices, size_t *choice,
                  Error *error) {
    const json_t *value = field_value(fields, name);
    if (!value)
        return true;
    for (size_t i = 0; choices[i]; i++)
        if (g_strcmp0(choices[i], json_string_value(value)) == 0) {
            *choice = i;
            return true;
        }
    g_autofree char *valid = g_strjoinv(", ", (char **)choices);
    g_autofree char *wanted = g_strconcat("one of ", valid, NULL);
    return wrong_value(value, name, wanted, error);
}
