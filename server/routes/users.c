#include "server/http/limits.h"
#include "server/routes/change.h"

static void put_optional(JsonWriter *out, const char *key, const char *text) {
    if (text)
        put_text(out, key, text);
}

static void put_event(JsonWriter *out, const View *view, StoredEvent event) {
    put_open(out, NULL, '{');
    put_text(out, "item", view_node_name(view, event.item));
    if (event.time != NO_TIME)
        put_time(out, "time", event.time);
    put_optional(out, "type", event.type);
    if (!isnan(event.value))
        put_double(out, "value", event.value);
    put_optional(out, "id", event.id);
    put_optional(out, "request_id", event.request_id);
    put_text(out, "meaning", meaning_name(event.meaning));
    put_close(out, '}');
}

static bool get_user(Request *request, Error *error) {
    Fields query;
    int64_t limit = 1000, offset = 0;
    if (!request_query(request, NAMES("limit", "offset"), &query, error) ||
        !field_integer(&query, "limit", 1, MAX_BATCH, &limit, error) ||
        !field_integer(&query, "offset", 0, INT32_MAX, &offset, error))
        return false;
    const View *view = request_view(request);
    Id user = view_find_user(view, request->parameters[0]);
    if (user == NO_ID)
        return error_set(error, ERROR_NOT_FOUND, "there is no user '%.200s'",
                         request->parameters[0]);

    int64_t total = (int64_t)view_event_count(view, user);
    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_text(&out, "user", view_user_name(view, user));
    put_integer(&out, "total", total);
    put_open(&out, "events", '[');
    for (int64_t age = offset; age < MIN(total, offset + limit); age++)
        put_event(&out, view, view_event(view, user, (size_t)(total - 1 - age)));
    put_close(&out, ']');
    put_close(&out, '}');
    return reply_written(request, 200, &out);
}

static void put_user(JsonWriter *out, const View *view, Id user) {
    put_open(out, NULL, '{');
    put_text(out, "user", view_user_name(view, user));
    put_integer(out, "events", (int64_t)view_event_count(view, user));
    put_close(out, '}');
}

static bool find_users(Request *request, Error *error) {
    Fields query;
    const char *prefix = "";
    int64_t limit = 10;
    if (!request_query(request, NAMES("q", "limit"), &query, error) ||
        !field_text(&query, "q", &prefix, error) ||
        !field_integer(&query, "limit", 1, 1000, &limit, error))
        return false;

    const View *view = request_view(request);
    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_open(&out, "users", '[');
    Id exact = view_find_user(view, prefix);
    if (exact != NO_ID) {
        put_user(&out, view, exact);
        limit--;
    }
    for (Id user = 0, end = view_user_limit(view); user < end && limit > 0; user++) {
        const char *name = view_user_name(view, user);
        if (name && user != exact && g_str_has_prefix(name, prefix) &&
            view_event_count(view, user) > 0) {
            put_user(&out, view, user);
            limit--;
        }
    }
    put_close(&out, ']');
    put_close(&out, '}');
    return reply_written(request, 200, &out);
}

static bool erase_user(Request *request, Error *error) {
    return submit_change(request, WRITE_ERASE_USER, read_path_id, error);
}

static bool read_merge(Request *request, Change *change, Error *error) {
    Fields fields;
    return read_path_id(request, change, error) &&
           fields_open(&fields, request->json, NAMES("into"), &change->arena, error) &&
           field_require(&fields, "into", error) &&
           field_id(&fields, "into", &change->write.into, error);
}

static bool merge_user(Request *request, Error *error) {
    return submit_change(request, WRITE_MERGE_USER, read_merge, error);
}

const Route USER_ROUTES[] = {
    {"GET", "/users", find_users, .role = ROLE_API, .query = true, .lane = LANE_WORKER},
    {"GET", "/users/{id}", get_user, .role = ROLE_API, .query = true, .lane = LANE_WORKER},
    {"DELETE", "/users/{id}", erase_user, .role = ROLE_API, .writes = true},
    {"POST", "/users/{id}/merge", merge_user, .role = ROLE_API, .body = BODY_JSON, .writes = true},
    {0},
};
