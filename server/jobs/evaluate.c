// The job that compares models. It stores and activates nothing.
#include "server/jobs/evaluate.h"

#include "core/learn/evaluate.h"
#include "server/jobs/job.h"
#include "server/jobs/record.h"
#include "server/json/fields.h"
#include "storage/models/options_json.h"

enum { MAX_MODELS = 16, MAX_K = 1000, MAX_USERS = 1000000, MAX_RANKED = 50000000 };

const char *const EVALUATION_FIELDS[] = {"models",    "options",        "protocol", "k", "seed",
                                         "max_users", "shuffled_graph", "test",     NULL};

// The attachment is user, item, user, item and so on.
void evaluation_add_test(json_t *request, const View *view, const char *user, const char *item) {
    if (!json_object_get(request, JOB_ATTACHMENT))
        json_object_set_new(request, JOB_ATTACHMENT, json_array());
    json_t *ids = json_object_get(request, JOB_ATTACHMENT);
    json_array_append_new(ids, json_integer(view_find_user(view, user)));
    json_array_append_new(ids, json_integer(view_find_node(view, item)));
}

// ---- The request

typedef struct {
    Evaluation evaluation;
    Contestant contestants[MAX_MODELS + 2];
    bool has_protocol;
} Wish;

static const Contestant *find_contestant(const Wish *wish, const char *name) {
    for (size_t i = 0; i < wish->evaluation.n_contestants; i++)
        if (strcmp(wish->contestants[i].model->name, name) == 0)
            return &wish->contestants[i];
    return NULL;
}

static bool enter(Wish *wish, const char *name, const Fields *options, Error *error) {
    if (find_contestant(wish, name))
        return true;
    json_t *given = NULL;
    if (options->object && !field_object(options, name, &given, error))
        return error_prefix(error, "options: ");
    json_auto_t *choice = json_pack("{s:s, s:O*}", "model", name, "options", given);
    Contestant *contestant = &wish->contestants[wish->evaluation.n_contestants];
    contestant->model = model_from_json(choice, &contestant->options, error);
    wish->evaluation.n_contestants += contestant->model != NULL;
    return contestant->model != NULL;
}

static bool read_contestants(const Fields *fields, Wish *wish, Error *error) {
    IdList names = {0};
    Fields options = {.arena = fields->arena};
    if (!field_ids(fields, "models", MAX_MODELS, &names, error) ||
        !field_object(fields, "options", &options.object, error) ||
        (!names.count && !enter(wish, MODELS[0]->name, &options, error)))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!enter(wish, names.ids[i], &options, error))
            return false;
    if (!enter(wish, "ease", &options, error) || !enter(wish, "popular", &options, error))
        return false;

    const char *name;
    json_t *value;
    json_object_foreach(options.object, name, value) {
        if (!find_contestant(wish, name))
            return error_set(error, ERROR_INVALID,
                             "options are given for \"%.80s\", which is not among the models; "
                             "they go by model, as in {\"ease\": {\"links\": 100}}",
                             name);
    }
    return true;
}

static bool read_wish(const json_t *request, Wish *wish, Error *error) {
    g_auto(Arena) arena = {0};
    json_auto_t *spoken = json_copy((json_t *)request);
    bool has_test = json_object_del(spoken, JOB_ATTACHMENT) == 0;
    Fields fields;
    size_t protocol = PROTOCOL_GIVEN;
    int64_t k = 20, seed = 1, most_users = 5000;
    Evaluation *evaluation = &wish->evaluation;
    *evaluation = (Evaluation){.shuffled_graph = true, .contestants = wish->contestants};
    if (!fields_open(&fields, spoken, EVALUATION_FIELDS, &arena, error) ||
        !field_choice(&fields, "protocol", PROTOCOL_NAMES, &protocol, error) ||
        !field_integer(&fields, "k", 1, MAX_K, &k, error) ||
        !field_integer(&fields, "seed", 0, UINT32_MAX, &seed, error) ||
        !field_integer(&fields, "max_users", 1, MAX_USERS, &most_users, error) ||
        !field_boolean(&fields, "shuffled_graph", &evaluation->shuffled_graph, error) ||
        !read_contestants(&fields, wish, error))
        return false;
    if (has_test && protocol != PROTOCOL_GIVEN)
        return error_set(error, ERROR_INVALID, "give test events or a protocol, not both");
    if (k * most_users > MAX_RANKED)
        return error_set(error, ERROR_INVALID, "k times max_users is at most %d", MAX_RANKED);
    wish->has_protocol = has_test || protocol != PROTOCOL_GIVEN;
    evaluation->protocol = (Protocol)protocol;
    evaluation->k = (size_t)k;
    evaluation->seed = (uint64_t)seed;
    evaluation->most_users = (size_t)most_users;
    return true;
}

static bool check(const json_t *request, Error *error) {
    Wish wish;
    return read_wish(request, &wish, error);
}

static int compare_ids(const void *left, const void *right) {
    Id a = *(const Id *)left, b = *(const Id *)right;
    return (a > b) - (a < b);
}

// The live ids of a dataset's users, and those of its items, are in ascending order.
static Id dense_id(const Id *live_ids, uint32_t count, const json_t *live) {
    Id wanted = (Id)json_integer_value(live);
    const Id *found = count ? bsearch(&wanted, live_ids, count, sizeof wanted, compare_ids) : NULL;
    return found ? (Id)(found - live_ids) : NO_ID;
}

static Like *read_test(const json_t *ids, const Dataset *data, size_t *count) {
    Like *test = g_new(Like, json_array_size(ids) / 2 + 1);
    for (size_t i = 0; i + 1 < json_array_size(ids); i += 2) {
        Like like = {dense_id(data->user_ids, data->n_users, json_array_get(ids, i)),
                     dense_id(data->node_ids, data->n_items, json_array_get(ids, i + 1)), 1,
                     NO_TIME};
        if (like.user != NO_ID && like.item != NO_ID)
            test[(*count)++] = like;
    }
    return test;
}

// ---- The result

static json_t *slice_to_json(const Slice *slice) {
    return json_pack("{s:I, s:o, s:o}", "users", (json_int_t)slice->users, "recall",
                     estimate_to_json(slice->recall), "ndcg", estimate_to_json(slice->ndcg));
}

static json_t *contestant_to_json(const Contestant *each) {
    json_t *object = json_pack(
        "{s:s, s:o, s:o, s:o, s:o}", "name", each->model->name, "seconds",
        figure_to_json(each->seconds), "coverage", figure_to_json(each->coverage), "new_items",
        slice_to_json(&each->new_items), "short_histories", slice_to_json(&each->short_histories));
    const struct {
        const char *name;
        Estimate value;
    } estimates[] = {
        {"recall", each->recall},
        {"precision", each->precision},
        {"hit_rate", each->hit_rate},
        {"ndcg", each->ndcg},
        {"auc", each->auc},
        {"f1", each->f1},
        {"calibration_error", each->calibration_error},
        {"graph_gain", each->graph_gain},
        {"behind_best", each->behind_best},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(estimates); i++)
        json_object_set_new(object, estimates[i].name, estimate_to_json(estimates[i].value));
    return object;
}

static json_t *evaluation_to_json(const Evaluation *evaluation) {
    json_t *models = json_array();
    for (size_t i = 0; i < evaluation->n_contestants; i++)
        json_array_append_new(models, contestant_to_json(&evaluation->contestants[i]));
    g_autofree char *verdict = evaluation_verdict(evaluation);
    bool given = evaluation->protocol == PROTOCOL_GIVEN;
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:I, s:I, s:o, s:s, s:s}", "protocol",
        given ? "given" : PROTOCOL_NAMES[evaluation->protocol], "k", (json_int_t)evaluation->k,
        "seed", (json_int_t)evaluation->seed, "users", (json_int_t)evaluation->users, "train_likes",
        (json_int_t)evaluation->train_likes, "test_likes", (json_int_t)evaluation->test_likes,
        "models", models, "best", evaluation->best->model->name, "verdict", verdict);
}

static bool run(Job *job, Error *error) {
    Wish wish;
    Evaluation *evaluation = &wish.evaluation;
    g_autoptr(Dataset) data =
        read_wish(job->request, &wish, error) ? job_freeze_data(job, error) : NULL;
    if (!data)
        return false;
    if (!wish.has_protocol)
        evaluation->protocol = data->times ? PROTOCOL_TIME : PROTOCOL_RANDOM;
    const json_t *test_ids = json_object_get(job->request, JOB_ATTACHMENT);
    g_autofree Like *test = read_test(test_ids, data, &evaluation->n_test);
    evaluation->test = test;

    // The trial's datasets, and the questions, come on top of what training takes.
    size_t own_bytes = 64 * (size_t)rows_total(&data->likes);
    for (const Contestant *each = wish.contestants;
         each < wish.contestants + evaluation->n_contestants; each++)
        if (!job_require_memory(own_bytes + each->model->bytes_needed(data, &each->options), error))
            return false;
    if (!evaluate(evaluation, data, job->pool, job->watch, error))
        return false;

    json_t *result = evaluation_to_json(evaluation);
    if (test_ids)
        json_object_set_new(
            result, "test_unknown",
            json_integer((json_int_t)(json_array_size(test_ids) / 2 - evaluation->n_test)));
    json_object_set_new(job->result, "result", result);
    return true;
}

const JobKind EVALUATE_JOB = {"evaluate", check, run};
