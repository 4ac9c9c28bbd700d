#include "core/models/trained.h"

#include "core/rank/companions.h"

// Live ids are handed out one by one, so a higher one can only come from a damaged file.
static const Id LIVE_ID_LIMIT = 1U << 30;

// A dataset that no View gave has only dense ids, which then stand for the live ones.
static Array *add_live_ids(Arrays *arrays, const char *name, uint32_t count, const Id *ids) {
    Array *array = arrays_add(arrays, name, ARRAY_ID, count, 1, ids);
    for (Id dense = 0; !ids && dense < count; dense++)
        ((Id *)array->values)[dense] = dense;
    return array;
}

void trained_describe(const Dataset *data, Pool *pool, Arrays *arrays) {
    add_live_ids(arrays, USER_IDS_ARRAY, data->n_users, data->user_ids)->per_user = true;
    add_live_ids(arrays, "node_ids", data->graph.n_nodes, data->node_ids);
    add_live_ids(arrays, "relation_ids", data->graph.n_relations, data->relation_ids);
    arrays_add_ragged(arrays, "likes", ARRAY_ID, data->n_users, data->likes.start, data->likes.ids)
        ->per_user = true;
    g_autofree float *popularity = dataset_popularity(data);
    arrays_add(arrays, "popularity", ARRAY_FLOAT, data->n_items, 1, popularity);
    companions_add(data, pool, arrays);
}

void trained_add_calibration(const Calibration *calibration, Arrays *arrays) {
    float values[] = {calibration->slope, calibration->offset,     calibration->centre,
                      calibration->bend,  calibration->click_rate, calibration->on_impressions};
    arrays_add(arrays, "calibration", ARRAY_FLOAT, 1, G_N_ELEMENTS(values), values);
}

Calibration trained_read_calibration(Shelf *shelf) {
    const float *values = shelf_floats(shelf, "calibration", 1, 6);
    return values ? (Calibration){values[0], values[1], values[2],
                                  values[3], values[4], values[5] != 0}
                  : (Calibration){0};
}

static uint32_t rows_of(const Shelf *shelf, const char *name) {
    const Array *array = shelf_peek(shelf, name);
    return array ? array->rows : 0;
}

static DenseIds invert(Shelf *shelf, const char *name, const Id *live, uint32_t count) {
    DenseIds ids = {0};
    for (Id dense = 0; dense < count; dense++)
        if (live[dense] != NO_ID)
            ids.limit = MAX(ids.limit, live[dense] + 1);
    ids.dense = g_new(Id, (size_t)ids.limit + 1);
    memset(ids.dense, 0xff, ids.limit * sizeof(Id));
    for (Id dense = 0; dense < count; dense++)
        if (live[dense] != NO_ID &&
            shelf_require(shelf, name, ids.dense[live[dense]] == NO_ID, "holds an id twice"))
            ids.dense[live[dense]] = dense;
    return ids;
}

static bool open_common(Trained *trained, Shelf *shelf) {
    Setting *setting = &trained->setting;
    *setting = (Setting){.options = &trained->options,
                         .n_users = rows_of(shelf, USER_IDS_ARRAY),
                         .n_items = rows_of(shelf, "popularity"),
                         .n_nodes = rows_of(shelf, "node_ids"),
                         .n_relations = rows_of(shelf, "relation_ids")};
    shelf_require(shelf, "node_ids", setting->n_items <= setting->n_nodes, "is too short");
    trained->user_ids = shelf_ids(shelf, USER_IDS_ARRAY, ANY_SIZE, 1, LIVE_ID_LIMIT, true);
    trained->node_ids = shelf_ids(shelf, "node_ids", ANY_SIZE, 1, LIVE_ID_LIMIT, false);
    trained->relation_ids = shelf_ids(shelf, "relation_ids", ANY_SIZE, 1, LIVE_ID_LIMIT, false);
    setting->popularity = shelf_floats(shelf, "popularity", ANY_SIZE, 1);
    setting->likes = shelf_rows(shelf, "likes", setting->n_users, setting->n_items);
    trained->companions = shelf_rows(shelf, "companions", setting->n_items, setting->n_items);
    trained->companion_strengths =
        shelf_floats_beside(shelf, "companion_strengths", &trained->companions);
    trained->calibration = trained_read_calibration(shelf);
    if (shelf->failed)
        return false;

    setting->fans = rows_transpose(&setting->likes, setting->n_items);
    trained->users = invert(shelf, USER_IDS_ARRAY, trained->user_ids, setting->n_users);
    trained->nodes = invert(shelf, "node_ids", trained->node_ids, setting->n_nodes);
    return !shelf->failed;
}

Trained *trained_open(const Model *model, const Options *options, Arrays *arrays, Error *error) {
    g_autoptr(Trained) trained = g_new0(Trained, 1);
    *trained = (Trained){.model = model, .options = *options, .arrays = *arrays};
    *arrays = (Arrays){0};

    Shelf shelf = {.arrays = &trained->arrays, .error = error};
    const Array *broken = arrays_find_not_finite(&trained->arrays);
    if (broken)
        shelf_require(&shelf, broken->name, false, "holds a value that is not finite");
    if (!open_common(trained, &shelf))
        return NULL;
    trained->scorer = model->open(&trained->setting, &shelf);
    return trained->scorer ? g_steal_pointer(&trained) : NULL;
}

void trained_free(Trained *trained) {
    if (!trained)
        return;
    if (trained->scorer)
        trained->model->close(trained->scorer);
    rows_clear(&trained->setting.fans);
    g_free(trained->users.dense);
    g_free(trained->nodes.dense);
    arrays_clear(&trained->arrays);
    g_free(trained);
}
