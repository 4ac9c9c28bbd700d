#include "server/routes/change.h"

#include "server/http/limits.h"

static void change_free(Change *change) {
    arena_clear(&change->arena);
    g_free(change);
}

static void put_counts(JsonWriter *out, const Write *write) {
    const WriteCounts *counts = &write->counts;
    switch (write->kind) {
    case WRITE_EVENTS:
        put_integer(out, "added", (int64_t)counts->added);
        put_integer(out, "repeated", (int64_t)counts->repeated);
        put_integer(out, "skipped", (int64_t)counts->erased);
        break;
    case WRITE_PUT_ITEMS:
    case WRITE_PATCH_ITEMS:
        put_integer(out, "added", (int64_t)counts->added);
        put_integer(out, "changed", (int64_t)counts->changed);
        put_integer(out, "repeated", (int64_t)counts->repeated);
        break;
    case WRITE_ADD_TRIPLES:
        put_integer(out, "added", (int64_t)counts->added);
        put_integer(out, "repeated", (int64_t)counts->repeated);
        break;
    case WRITE_DELETE_EVENTS:
        put_integer(out, "removed", (int64_t)counts->removed);
        put_boolean(out, "dry_run", write->selection.dry_run);
        break;
    case WRITE_DELETE_ITEM:
    case WRITE_DELETE_TRIPLES:
        put_integer(out, "removed", (int64_t)counts->removed);
        break;
    case WRITE_ERASE_USER:
        put_boolean(out, "erased", counts->changed > 0);
        put_integer(out, "removed", (int64_t)counts->removed);
        break;
    case WRITE_MERGE_USER:
        put_text(out, "user", write->into);
        put_integer(out, "moved", (int64_t)counts->moved);
        break;
    }
}

// On the writer's thread.
static void answer(Write *write) {
    Change *change = (Change *)write;
    bool succeeded = write->error.kind == ERROR_NONE;
    if (succeeded) {
        JsonWriter out = {.arena = &change->arena};
        put_open(&out, NULL, '{');
        put_counts(&out, write);
        put_close(&out, '}');
        reply_written(write->context, 200, &out);
    }
    request_finish(write->context, succeeded ? NULL : &write->error);
    change_free(change);
}

bool submit_change(Request *request, WriteKind kind, ChangeReader read, Error *error) {
    Change *change = g_new(Change, 1);
    *change = (Change){.write = {.kind = kind, .done = answer, .context = request}};
    if (!read(request, change, error)) {
        change_free(change);
        return false;
    }
    request_defer(request);
    if (!store_submit(request->app->store, &change->write))
        answer(&change->write);
    return true;
}

void *read_batch(Request *request, Change *change, size_t size, InputReader read, Error *error) {
    json_t *body = request->json;
    bool is_array = json_is_array(body);
    size_t count = change->write.count = is_array ? json_array_size(body) : 1;
    size_t limit = request->caller.role == ROLE_TOKEN ? MAX_TOKEN_BATCH : MAX_BATCH;
    if (count > limit) {
        error_set(error, ERROR_TOO_LARGE,
                  "the array has %zu entries and the limit is %zu; send it in parts", count, limit);
        return NULL;
    }
    char *inputs = arena_alloc0(&change->arena, count, size);
    for (size_t i = 0; i < count; i++)
        if (!read(request, is_array ? json_array_get(body, i) : body, &change->arena,
                  inputs + i * size, error)) {
            if (is_array)
                error_prefix(error, "entry [%zu]: ", i);
            return NULL;
        }
    return inputs;
}

bool read_path_id(Request *request, Change *change, Error *error G_GNUC_UNUSED) {
    change->write.name = request->parameters[0];
    return true;
}
