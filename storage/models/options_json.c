#include "storage/models/options_json.h"

#include <math.h>

json_t *option_value_to_json(const Option *option, double value) {
    if (isnan(value))
        return json_string("auto");
    switch (option->kind) {
    case OPTION_INTEGER:
        return json_integer((json_int_t)value);
    case OPTION_FLAG:
        return json_boolean(value != 0);
    case OPTION_CHOICE:
        return json_string(option->choices[(size_t)value]);
    default:
        return json_real(value);
    }
}

json_t *options_to_json(const Options *options) {
    json_t *object = json_object();
    for (size_t i = 0; i < options->count; i++)
        json_object_set_new(object, options->rows[i]->name,
                            option_value_to_json(options->rows[i], options->values[i]));
    return object;
}

const Model *model_from_json(const json_t *object, Options *options, Error *error) {
    const char *name = json_string_value(json_object_get(object, "model"));
    const Model *model = name ? model_find(name, error) : MODELS[0];
    if (!model)
        return NULL;
    *options = model_options(model);
    json_t *value;
    json_object_foreach(json_object_get(object, "options"), name, value) {
        g_autofree char *text = json_is_string(value) ? g_strdup(json_string_value(value))
                                                      : json_dumps(value, JSON_ENCODE_ANY);
        if (!options_parse(options, name, text, error))
            return NULL;
    }
    return model;
}
