#include "server/routes/change.h"

static bool check_browser_type(const Settings *settings, const char *type, Error *error) {
    if (type && g_strv_contains((Names)settings->browser_types, type))
        return true;
    g_autofree char *valid = g_strjoinv(", ", settings->browser_types);
    return error_set(error, ERROR_FORBIDDEN, "with a token, 'type' must be one of: %s", valid);
}

// A token is in a stranger's hands, so it can only report what its own user is doing now.
static bool check_browser_event(Request *request, const Fields *fields, const EventInput *event,
                                Error *error) {
    for (Names name = NAMES("time", "value"); *name; name++)
        if (field_value(fields, *name))
            return error_set(error, ERROR_FORBIDDEN, "a token may not set '%s'", *name);
    if (!check_browser_type(request->app->settings, event->type, error))
        return false;
    const View *view = request_view(request);
    Id item = view_find_node(view, event->item);
    return (item != NO_ID && view_is_item(view, item)) ||
           error_set(error, ERROR_INVALID, "there is no item '%.200s', and a token may not add one",
                     event->item);
}

static bool read_event(Request *request, json_t *value, Arena *arena, void *input, Error *error) {
    EventInput *event = input;
    *event = (EventInput){.time = NO_TIME, .value = NO_VALUE};
    bool browser = request->caller.role == ROLE_TOKEN;
    Fields fields;
    return fields_open(&fields, value,
                       NAMES("user", "item", "time", "type", "value", "id", "request_id"), arena,
                       error) &&
           (browser || field_require(&fields, "user", error)) &&
           field_id(&fields, "user", &event->user, error) &&
           caller_resolve_user(&request->caller, &event->user, error) &&
           field_require(&fields, "item", error) &&
           field_id(&fields, "item", &event->item, error) &&
           field_time(&fields, "time", &event->time, error) &&
           field_text(&fields, "type", &event->type, error) &&
           field_number(&fields, "value", &event->value, error) &&
           field_id(&fields, "id", &event->id, error) &&
           field_text(&fields, "request_id", &event->request_id, error) &&
           (!browser || check_browser_event(request, &fields, event, error)) &&
           event_check(event, request->now, error);
}

static bool read_events(Request *request, Change *change, Error *error) {
    if (request->caller.role == ROLE_TOKEN && !request->caller.user)
        return error_set(error, ERROR_FORBIDDEN, "a token with no user may not post events");
    change->write.events = read_batch(request, change, sizeof(EventInput), read_event, error);
    return change->write.events != NULL;
}

static bool post_events(Request *request, Error *error) {
    return submit_change(request, WRITE_EVENTS, read_events, error);
}

static bool read_selection(Request *request, Change *change, Error *error) {
    EventSelection *selection = &change->write.selection;
    *selection = (EventSelection){.after = NO_TIME, .before = NO_TIME};
    Names names = NAMES("import", "item", "type", "after", "before", "dry_run");
    Fields query, body;
    if (!request_query(request, names, &query, error) ||
        !fields_open(&body, request->json, names, &change->arena, error))
        return false;
    bool in_body = json_object_size(body.object) > 0;
    if (in_body && json_object_size(query.object) > 0)
        return error_set(error, ERROR_INVALID,
                         "give the conditions in the query string or in the body, not in both");
    // Taken as absent, a null from a caller's bug would widen the deletion.
    for (Names name = names; *name; name++)
        if (json_is_null(json_object_get(body.object, *name)))
            return error_set(error, ERROR_INVALID, "'%s' is null; give it or leave it out", *name);
    const Fields *fields = in_body ? &body : &query;
    return field_integer(fields, "import", 1, INT32_MAX, &selection->import, error) &&
           field_id(fields, "item", &selection->item, error) &&
           field_id(fields, "type", &selection->type, error) &&
           field_time(fields, "after", &selection->after, error) &&
           field_time(fields, "before", &selection->before, error) &&
           field_boolean(fields, "dry_run", &selection->dry_run, error);
}

static bool delete_events(Request *request, Error *error) {
    return submit_change(request, WRITE_DELETE_EVENTS, read_selection, error);
}

const Route EVENT_ROUTES[] = {
    {"POST", "/events", post_events, .role = ROLE_TOKEN, .body = BODY_JSON, .writes = true},
    {"DELETE", "/admin/events", delete_events, .role = ROLE_ADMIN, .body = BODY_OPTIONAL_JSON,
     .query = true, .writes = true},
    {0},
};
