#include "core/models/options.h"

#include <assert.h>
#include <math.h>

static size_t place_of(const Options *options, const char *name) {
    size_t place = 0;
    while (place < options->count && strcmp(options->rows[place]->name, name) != 0)
        place++;
    return place;
}

void options_add(Options *options, const Option *table) {
    for (const Option *row = table; row->name; row++) {
        if (place_of(options, row->name) < options->count)
            continue;
        assert(options->count < MAX_OPTIONS);
        options->rows[options->count] = row;
        options->values[options->count++] = row->fallback;
    }
}

static const char *const FLAG_WORDS[] = {"false", "true", NULL};

const char *const *option_words(const Option *option) {
    return option->kind == OPTION_FLAG ? FLAG_WORDS : option->choices;
}

char *option_describe_range(const Option *option) {
    const char *const *words = option_words(option);
    if (words) {
        g_autofree char *list = g_strjoinv(", ", (char **)words);
        return g_strconcat("one of ", list, NULL);
    }
    return g_strdup_printf("%s from %.10g to %.10g",
                           option->kind == OPTION_INTEGER ? "a whole number" : "a number",
                           option->lowest, option->highest);
}

static bool parse_value(const Option *option, const char *text, double *value) {
    if (isnan(option->fallback) && strcmp(text, "auto") == 0) {
        *value = AUTOMATIC;
        return true;
    }
    const char *const *words = option_words(option);
    if (words) {
        size_t place = 0;
        while (words[place] && strcmp(words[place], text) != 0)
            place++;
        *value = (double)place;
        return words[place] != NULL;
    }
    char *end;
    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && *value >= option->lowest && *value <= option->highest &&
           (option->kind == OPTION_REAL || *value == floor(*value));
}

static bool refuse_unknown(const Options *options, const char *name, Error *error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t place = 0; place < options->count; place++)
        g_string_append_printf(names, "%s%s", place ? ", " : "", options->rows[place]->name);
    return error_set(error, ERROR_INVALID, "unknown option \"%.80s\"; this model takes %s", name,
                     names->str);
}

bool options_parse(Options *options, const char *name, const char *text, Error *error) {
    size_t place = place_of(options, name);
    if (place == options->count)
        return refuse_unknown(options, name, error);
    const Option *option = options->rows[place];
    double value;
    if (!parse_value(option, text, &value)) {
        g_autofree char *range = option_describe_range(option);
        return error_set(error, ERROR_INVALID, "option \"%s\" must be %s%s, not \"%.80s\"", name,
                         range, isnan(option->fallback) ? ", or auto" : "", text);
    }
    options->values[place] = value;
    return true;
}

static size_t place_of_known(const Options *options, const char *name) {
    size_t place = place_of(options, name);
    if (place == options->count)
        g_error("no option is called %s", name);
    return place;
}

double options_get(const Options *options, const char *name) {
    return options->values[place_of_known(options, name)];
}

void options_set(Options *options, const char *name, double value) {
    options->values[place_of_known(options, name)] = value;
}

double options_settle(Options *options, const char *name, double chosen) {
    double *value = &options->values[place_of_known(options, name)];
    if (isnan(*value))
        *value = chosen;
    return *value;
}
