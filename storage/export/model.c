#include "storage/export/model.h"

#include "core/rank/query.h"
#include "storage/export/sheet.h"

// A batch ends here even when it gave few rows.
enum { BATCH = 256 };

typedef struct {
    Desk desk;
    Sheet sheet;
    size_t k;
    Id next; // user or item
    bool started, finished;
} Export;

typedef bool (*BatchWriter)(Export *export, Error *error);

static bool write_recommendations(Export *export, Error *error G_GNUC_UNUSED) {
    const View *view = export->desk.view;
    Sheet *sheet = &export->sheet;
    if (!export->started) {
        sheet_word(sheet, "user,rank,item,score");
        sheet_end_row(sheet);
    }
    for (Id end = MIN(export->next + BATCH, view_user_limit(view)); export->next < end;
         export->next++) {
        const char *name = view_user_name(view, export->next);
        if (!name || view_event_count(view, export->next) == 0)
            continue;
        arena_reset(export->desk.arena);
        Page page = query_recommend(&export->desk, &(Query){.user = export->next, .k = export->k});
        for (size_t i = 0; i < page.count; i++) {
            sheet_text(sheet, name);
            sheet_number(sheet, (double)i + 1);
            sheet_text(sheet, view_node_name(view, page.items[i].item));
            sheet_float(sheet, page.items[i].score);
            sheet_end_row(sheet);
        }
    }
    export->finished = export->next >= view_user_limit(view);
    return true;
}

static bool write_embeddings(Export *export, Error *error) {
    const Trained *trained = export->desk.trained;
    Sheet *sheet = &export->sheet;
    size_t size;
    const float *vectors =
        trained->model->item_vectors ? trained->model->item_vectors(trained->scorer, &size) : NULL;
    if (!vectors)
        return error_set(
            error, ERROR_CONFLICT,
            "this %s model has no item embeddings; train one that has, such as lightkgcn",
            trained->model->name);
    if (!export->started) {
        sheet_word(sheet, "item");
        for (size_t i = 1; i <= size; i++) {
            g_autofree char *name = g_strdup_printf("d%zu", i);
            sheet_word(sheet, name);
        }
        sheet_end_row(sheet);
    }
    for (Id end = MIN(export->next + BATCH, trained->setting.n_items); export->next < end;
         export->next++) {
        Id item = trained->node_ids[export->next];
        if (!view_is_item(export->desk.view, item))
            continue;
        sheet_text(sheet, view_node_name(export->desk.view, item));
        for (size_t i = 0; i < size; i++)
            sheet_float(sheet, vectors[export->next * size + i]);
        sheet_end_row(sheet);
    }
    export->finished = export->next == trained->setting.n_items;
    return true;
}

static bool run(Live *live, ModelGetter model, BatchWriter write_batch, size_t k, FILE *out,
                Error *error) {
    g_auto(Arena) arena = {0};
    g_auto(Memo) memo = {0};
    Export export = {.desk = {.now = g_get_real_time(), .memo = &memo, .arena = &arena},
                     .sheet = sheet_new(out),
                     .k = k};
    bool succeeded = true;
    for (; succeeded && !export.finished; export.started = true) {
        export.desk.view = live_enter(live);
        export.desk.trained = model.get(model.context, error);
        succeeded = export.desk.trained && write_batch(&export, error);
        live_leave(live);
        succeeded = succeeded && sheet_flush(&export.sheet, error);
    }
    sheet_clear(&export.sheet);
    return succeeded;
}

bool export_recommendations(Live *live, ModelGetter model, size_t k, FILE *out, Error *error) {
    return run(live, model, write_recommendations, k, out, error);
}

bool export_embeddings(Live *live, ModelGetter model, FILE *out, Error *error) {
    return run(live, model, write_embeddings, 0, out, error);
}
