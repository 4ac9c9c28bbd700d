// The read path: recommendations, similar items, click probabilities, and the search for an item.
#include "core/rank/cursor.h"
#include "core/rank/facts.h"
#include "core/rank/item_search.h"
#include "server/http/request.h"
#include "server/jobs/versions.h"
#include "server/queries/conditions.h"
#include "server/queries/page.h"

enum { USUAL_K = 10, MAX_K = 1000, MAX_IDS = 10000, MAX_SEEDS = 100 };
enum { USUAL_MATCHES = 20, MAX_MATCHES = 100, MAX_SEARCH_BYTES = 1024 };

// A query beyond these may take milliseconds, and must not hold up a connection's thread.
enum { QUICK_ITEMS = 256, QUICK_EXPLAINED = 50, QUICK_CATALOGUE = 200000, QUICK_HISTORY = 50000 };

#define PERSON_FIELDS "user", "history", "version"
#define PAGE_FIELDS                                                                                \
    "k", "candidates", "exclude", "filter", "cap", "include_seen", "explain", "fields", "cursor"

// A request, as it is being read.
typedef struct {
    Request *request;
    Fields body;
    VersionChoice choice;
    Desk desk;
    Query query;
    Stranger stranger;
    Ids candidates, wanted;
} Asking;

static bool token_sees(const void *caller, const char *field) {
    return caller_sees(caller, field);
}

static Ids find_nodes(const Desk *desk, const IdList *names) {
    Id *nodes = arena_new(desk->arena, Id, names->count);
    for (size_t i = 0; i < names->count; i++)
        nodes[i] = view_find_node(desk->view, names->ids[i]);
    return (Ids){names->count, nodes};
}

static bool read_nodes(const Asking *asking, const char *name, Ids *nodes, Error *error) {
    IdList names = {0};
    if (!field_ids(&asking->body, name, MAX_IDS, &names, error))
        return false;
    *nodes = find_nodes(&asking->desk, &names);
    return true;
}

// Reads whom the request is for, and settles which data and model answer it.
static bool read_person(Asking *asking, Names names, Error *error) {
    Request *request = asking->request;
    const char *user = NULL;
    int64_t version = 0;
    if (!request_fields(request, names, &asking->body, error) ||
        !field_id(&asking->body, "user", &user, error) ||
        !field_integer(&asking->body, "version", 1, UINT32_MAX, &version, error) ||
        !caller_resolve_user(&request->caller, &user, error))
        return false;
    if (request->caller.role == ROLE_TOKEN) {
        if (version)
            return error_set(error, ERROR_FORBIDDEN,
                             "a browser token may not choose a \"version\". Leave it out, or ask "
                             "with the API key.");
        asking->stranger = (Stranger){token_sees, &request->caller};
        asking->query.stranger = &asking->stranger;
    }
    const View *view = request_view(request);
    if (!versions_choose(request->app->versions, (uint32_t)version, user, &asking->choice, error))
        return false;
    asking->desk =
        (Desk){view, asking->choice.trained, request->now, request->memo, request->arena};
    asking->query.user = user ? view_find_user(view, user) : NO_ID;
    return read_nodes(asking, "history", &asking->query.history, error);
}

static bool read_page_options(Asking *asking, Error *error) {
    const Fields *body = &asking->body;
    const Caller *caller = &asking->request->caller;
    Query *query = &asking->query;
    int64_t k = USUAL_K;
    const char *cursor = NULL;
    if (!field_integer(body, "k", 1, MAX_K, &k, error) ||
        !field_boolean(body, "include_seen", &query->include_seen, error) ||
        !field_boolean(body, "explain", &query->explain, error) ||
        !read_nodes(asking, "candidates", &asking->candidates, error) ||
        !read_nodes(asking, "exclude", &query->exclude, error) ||
        !field_text(body, "cursor", &cursor, error) ||
        (cursor && !cursor_read(cursor, &query->shown, body->arena, error)))
        return false;
    query->k = (size_t)k;
    query->candidates = field_value(body, "candidates") ? &asking->candidates : NULL;
    return read_wanted_fields(body, caller, &asking->desk, &asking->wanted, error) &&
           read_caps(body, caller, &asking->desk, query, error);
}

static bool has_long_history(const Asking *asking) {
    return view_event_count(asking->desk.view, asking->query.user) > QUICK_HISTORY;
}

// A filter or a cap that few items pass makes a query look at them all.
static bool is_costly(const Asking *asking) {
    const Query *query = &asking->query;
    bool selective = query->n_caps || field_value(&asking->body, "filter");
    return asking->candidates.count > QUICK_ITEMS || has_long_history(asking) ||
           query->k > (query->explain ? QUICK_EXPLAINED : QUICK_ITEMS) ||
           (selective && view_item_log_length(asking->desk.view) > QUICK_CATALOGUE);
}

// Ends the open reply with where it came from, and sends it.
static bool reply_signed(const Asking *asking, JsonWriter *out, Source source) {
    const VersionChoice *choice = &asking->choice;
    put_text(out, "source", source_name(source));
    if (choice->trained) {
        put_open(out, "model", '{');
        put_text(out, "name", choice->trained->model->name);
        put_integer(out, "version", choice->version);
        put_close(out, '}');
    } else {
        put_null(out, "model");
    }
    char id[REQUEST_ID_SIZE];
    choice_request_id(choice, asking->request->rng, id);
    put_text(out, "request_id", id);
    put_close(out, '}');
    count_reply_source(asking->request->counters, source_name(source));
    return reply_written(asking->request, 200, out);
}

// Recommends, or finds items like the seeds where there are some.
static bool reply_page(Asking *asking, Ids seeds, Error *error) {
    Request *request = asking->request;
    const Desk *desk = &asking->desk;
    Query *query = &asking->query;
    if (!read_page_options(asking, error))
        return false;
    if (is_costly(asking) && request_move_aside(request))
        return true;
    if (!read_filter(&asking->body, &request->caller, desk, query, error))
        return false;
    Page page = seeds.count ? query_similar(desk, query, seeds) : query_recommend(desk, query);

    JsonWriter out = {.arena = desk->arena};
    put_open(&out, NULL, '{');
    put_page(&out, desk->view, query, asking->wanted, &page);
    if (!query->stranger)
        put_unknown_fields(&out, &asking->body, desk->view);
    versions_count_reply(request->app->versions, &asking->choice);
    return reply_signed(asking, &out, page.source);
}

static bool recommend(Request *request, Error *error) {
    Asking asking = {.request = request};
    return read_person(&asking, NAMES(PERSON_FIELDS, PAGE_FIELDS), error) &&
           reply_page(&asking, (Ids){0}, error);
}

static bool read_seeds(const Asking *asking, Ids *seeds, Error *error) {
    const char *one = NULL;
    IdList names = {0};
    if (!field_id(&asking->body, "item", &one, error) ||
        !field_ids(&asking->body, "items", MAX_SEEDS, &names, error))
        return false;
    if (one ? names.given : names.count == 0)
        return error_set(error, ERROR_INVALID,
                         "give either \"item\", which is an id, or \"items\", a list of 1 to %d",
                         MAX_SEEDS);
    if (one)
        names = (IdList){.count = 1, .ids = &one};
    *seeds = find_nodes(&asking->desk, &names);
    for (size_t i = 0; i < seeds->count; i++)
        if (view_is_item(asking->desk.view, seeds->ids[i]))
            return true;
    return error_set(error, ERROR_NOT_FOUND, "there is no item \"%s\"%s", names.ids[0],
                     names.count > 1 ? ", and none of the other \"items\" is one" : "");
}

static bool similar(Request *request, Error *error) {
    Asking asking = {.request = request};
    Ids seeds = {0};
    return read_person(&asking, NAMES("item", "items", PERSON_FIELDS, PAGE_FIELDS), error) &&
           read_seeds(&asking, &seeds, error) && reply_page(&asking, seeds, error);
}

static bool predict(Request *request, Error *error) {
    Asking asking = {.request = request};
    IdList names = {0};
    if (!read_person(&asking, NAMES("items", PERSON_FIELDS), error) ||
        !field_require(&asking.body, "items", error) ||
        !field_ids(&asking.body, "items", MAX_IDS, &names, error))
        return false;
    if ((names.count > QUICK_ITEMS || has_long_history(&asking)) && request_move_aside(request))
        return true;
    Prediction prediction =
        query_predict(&asking.desk, &asking.query, find_nodes(&asking.desk, &names));

    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_open(&out, "items", '[');
    for (size_t i = 0; i < names.count; i++) {
        put_open(&out, NULL, '{');
        put_text(&out, "item", names.ids[i]);
        put_float(&out, "probability", prediction.probabilities[i]);
        put_close(&out, '}');
    }
    put_close(&out, ']');
    put_text(&out, "calibration", prediction.on_impressions ? "impressions" : "sampled");
    return reply_signed(&asking, &out, prediction.source);
}

static bool search_items(Request *request, Error *error) {
    Fields parameters;
    const char *text = "";
    int64_t limit = USUAL_MATCHES;
    if (!request_query(request, NAMES("q", "limit"), &parameters, error) ||
        !field_text(&parameters, "q", &text, error) ||
        !field_integer(&parameters, "limit", 1, MAX_MATCHES, &limit, error))
        return false;
    if (strlen(text) > MAX_SEARCH_BYTES)
        return error_set(error, ERROR_INVALID, "\"q\" may be up to %d bytes long",
                         MAX_SEARCH_BYTES);
    const View *view = request_view(request);
    Ids found = item_search(view, text, (size_t)limit, request->arena);

    Titles titles = titles_find(view);
    JsonWriter out = {.arena = request->arena};
    put_open(&out, NULL, '{');
    put_open(&out, "items", '[');
    for (const Id *item = found.ids; item < found.ids + found.count; item++) {
        put_open(&out, NULL, '{');
        put_text(&out, "item", view_node_name(view, *item));
        put_text(&out, "title", title_of(&titles, *item));
        put_integer(&out, "likes", view_popularity(view, *item));
        put_boolean(&out, "hidden", !view_recommendable(view, *item));
        put_close(&out, '}');
    }
    put_close(&out, ']');
    put_close(&out, '}');
    return reply_written(request, 200, &out);
}

const Route QUERY_ROUTES[] = {
    {"POST", "/recommend", recommend, .role = ROLE_TOKEN, .body = BODY_JSON},
    {"POST", "/similar", similar, .role = ROLE_TOKEN, .body = BODY_JSON},
    {"POST", "/predict", predict, .role = ROLE_TOKEN, .body = BODY_JSON},
    {"GET", "/items", search_items, .role = ROLE_API, .query = true, .lane = LANE_WORKER},
    {0},
};
