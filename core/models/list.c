// The table of models, and what they all share.
#include "core/models/model.h"

extern const Model AUTO_MODEL, POPULAR_MODEL, EASE_MODEL, LIGHTKGCN_MODEL, KGCN_MODEL, GACN_MODEL,
    MTFE_MODEL, LGFREC_MODEL, KPRN_MODEL;

const Model *const MODELS[] = {
    &AUTO_MODEL, &POPULAR_MODEL, &EASE_MODEL,   &LIGHTKGCN_MODEL, &KGCN_MODEL,
    &GACN_MODEL, &MTFE_MODEL,    &LGFREC_MODEL, &KPRN_MODEL,      NULL,
};

static const Option COMMON_OPTIONS[] = {
    {"seed", OPTION_INTEGER, 1, 0, UINT32_MAX, "Starts the random numbers", NULL},
    {"max_seconds", OPTION_REAL, 900, 0.1, 604800,
     "Training finishes with what it has learnt by about this time", NULL},
    {0},
};

const Model *model_find(const char *name, Error *error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (const Model *const *model = MODELS; *model; model++) {
        if (strcmp((*model)->name, name) == 0)
            return *model;
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", (*model)->name);
    }
    error_set(error, ERROR_INVALID, "unknown model \"%.80s\"; the models are %s", name, names->str);
    return NULL;
}

Options model_options(const Model *model) {
    Options options = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(model->options) && model->options[i]; i++)
        options_add(&options, model->options[i]);
    options_add(&options, COMMON_OPTIONS);
    return options;
}

void model_search(const Model *model, void *query, uint32_t n_items, Top *top, Arena *arena) {
    if (model->search) {
        model->search(query, top, arena);
        return;
    }
    Id *items = arena_new(arena, Id, n_items);
    float *scores = arena_new(arena, float, n_items);
    for (Id item = 0; item < n_items; item++)
        items[item] = item;
    model->score(query, items, n_items, scores, arena);
    top_offer_all(top, 0, scores, n_items);
}
