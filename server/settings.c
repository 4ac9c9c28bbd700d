#include "server/settings.h"

#include <string.h>

#include "core/data/event_types.h"
#include "server/json/fields.h"
#include "server/log.h"
#include "server/priority.h"

typedef enum { TEXT, LIST, INTEGER, SWITCH } Kind;

typedef struct {
    const char *flag; // its variable is the same in capitals, after KGREC_
    size_t offset;
    Kind kind;
    const char *placeholder, *preset, *help;
    int64_t min, max;
} Setting;

#define AT(member) offsetof(Settings, member)

// clang-format off
static const Setting SETTINGS[] = {
    {"listen", AT(listen), TEXT, "HOST:PORT", "127.0.0.1:8080",
     .help = "The address to listen on"},
    {"threads", AT(threads), INTEGER, "N", "0",
     "Threads that answer requests; 0 for the usable cores", 0, 48},
    {"job-threads", AT(job_threads), INTEGER, "N", "0",
     "Threads that train; 0 for the usable cores", 0, 32},
    {"keys-file", AT(keys_file), TEXT, "FILE",
     .help = "Holds the keys that the environment lacks (default: the database's name and .keys)"},
    {"event-types", AT(event_types), TEXT, "TYPES", "",
     .help = EVENT_TYPES_HELP},

    {"allow-origin", AT(allow_origin), LIST, "ORIGINS", "",
     .help = "Sites whose pages may call with a token, such as https://shop.example; or *"},
    {"public-fields", AT(public_fields), LIST, "NAMES", "title,image,url",
     .help = "The attributes and relations that a token may see"},
    {"browser-types", AT(browser_types), LIST, "TYPES", "view,click,impression,dislike",
     .help = "The event types that a token may post"},
    {"token-rate", AT(token_rate), INTEGER, "N", "20",
     "Requests a second for each token; 0 for no limit", 0, 1000000},

    {"max-connections", AT(max_connections), INTEGER, "N", "2048",
     "Connections open at once", 1, 1000000},
    {"max-upload-mb", AT(max_upload_mb), INTEGER, "MIB", "16384",
     "The largest file that may be sent for import", 1, 1 << 24},
    {"idle-seconds", AT(idle_seconds), INTEGER, "SECONDS", "75",
     "How long a client may stay idle, or take to send a request", 1, 86400},

    {"keep-versions", AT(keep_versions), INTEGER, "N", "3",
     "Model versions to keep, beside those in use", 1, 100},
    {"retrain-every", AT(retrain_every), INTEGER, "SECONDS", "21600",
     "Retrain this often when data has changed; 0 for never", 0, INT32_MAX},
    {"retrain-quiet", AT(retrain_quiet), INTEGER, "SECONDS", "600",
     "The time with no import or job that a scheduled retrain waits for", 0, 86400},

    {"litestream", AT(litestream), SWITCH,
     .help = "Litestream runs beside this server: leave it the checkpoints, and write heartbeats"},
    {"replica", AT(replica), SWITCH,
     .help = "Follow a database that Litestream restores, and refuse writes"},
    {"primary", AT(primary), TEXT, "URL",
     .help = "Where a replica tells writers to go"},
    {"max-lag-seconds", AT(max_lag_seconds), INTEGER, "SECONDS", "60",
     "How far behind a replica may be and still be ready; 0 for no limit", 0, INT32_MAX},
};
// clang-format on
enum { N_SETTINGS = G_N_ELEMENTS(SETTINGS), MAX_DEFAULT_THREADS = 32 };

static const char EPILOGUE[] =
    "Each flag has a variable, such as KGREC_ALLOW_ORIGIN for --allow-origin. The keys are\n"
    "KGREC_API_KEY and KGREC_ADMIN_KEY. When they are unset, the first start writes random ones\n"
    "to the keys file, and SIGHUP reads that file again.\n";

static char *variable_name(const Setting *setting) {
    g_autofree char *capitals = g_ascii_strup(setting->flag, -1);
    return g_strconcat("KGREC_", g_strdelimit(capitals, "-", '_'), NULL);
}

static char **split_list(const char *text) {
    g_autoptr(GStrvBuilder) list = g_strv_builder_new();
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    for (char **word = words; *word; word++)
        if (*g_strstrip(*word))
            g_strv_builder_add(list, *word);
    return g_strv_builder_end(list);
}

// `source` is the flag or the variable that gave `text`.
static bool assign(Settings *settings, const Setting *setting, const char *source, const char *text,
                   Error *error) {
    void *member = (char *)settings + setting->offset;
    switch (setting->kind) {
    case TEXT:
        *(char **)member = g_strdup(text);
        return true;
    case LIST:
        *(char ***)member = split_list(text);
        return true;
    case INTEGER:
        return g_ascii_string_to_signed(text, 10, setting->min, setting->max, member, NULL) ||
               error_set(error, ERROR_INVALID, "%s must be an integer from %d to %d, not '%s'",
                         source, (int)setting->min, (int)setting->max, text);
    default:
        *(bool *)member = text && (strcmp(text, "true") == 0 || strcmp(text, "1") == 0);
        return !text || *(bool *)member || strcmp(text, "false") == 0 || strcmp(text, "0") == 0 ||
               error_set(error, ERROR_INVALID, "%s must be true or false, not '%s'", source, text);
    }
}

// What the command line said of one setting.
typedef struct {
    char **values;
    gboolean present;
} Given;

static bool resolve(Settings *settings, const Setting *setting, const Given *given, Error *error) {
    g_autofree char *flag = g_strconcat("--", setting->flag, NULL);
    if (given->present)
        return assign(settings, setting, flag, "true", error);
    if (given->values) {
        g_autofree char *all = g_strjoinv(",", given->values);
        bool adds_up = setting->kind == LIST || setting->offset == AT(event_types);
        return assign(settings, setting, flag,
                      adds_up ? all : given->values[g_strv_length(given->values) - 1], error);
    }
    g_autofree char *variable = variable_name(setting);
    const char *text = g_getenv(variable);
    // An empty variable counts as unset, except that it makes an empty list.
    bool set = text && (*text || setting->kind == LIST);
    return assign(settings, setting, variable, set ? text : setting->preset, error);
}

static bool check(const Settings *settings, Error *error) {
    for (char **origin = settings->allow_origin; *origin; origin++)
        if (!g_regex_match_simple("^(\\*|[a-z][a-z0-9+.-]*://[^/*\\s]+)$", *origin, 0, 0))
            return error_set(error, ERROR_INVALID,
                             "--allow-origin takes a scheme and a host with nothing after them, "
                             "such as https://shop.example, or * alone; not '%s'",
                             *origin);
    if (settings->replica && settings->litestream)
        return error_set(error, ERROR_INVALID, "--litestream is for the primary, not a --replica");
    g_autoptr(EventTypes) types = event_types_parse(settings->event_types, error);
    return types || error_prefix(error, "--event-types: ");
}

// Only a warning, because Kubernetes sets such variables for a service called kgrec.
static void warn_of_unknown_variables(void) {
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        bool known = !g_str_has_prefix(*name, "KGREC_") ||
                     g_strv_contains(NAMES("KGREC_DB", "KGREC_API_KEY", "KGREC_ADMIN_KEY"), *name);
        for (size_t i = 0; i < N_SETTINGS && !known; i++) {
            g_autofree char *variable = variable_name(&SETTINGS[i]);
            known = strcmp(variable, *name) == 0;
        }
        if (!known)
            log_warning("a variable is no setting, and is ignored", "{s:s}", "variable", *name);
    }
}

bool settings_parse(Settings *settings, Invocation *invocation, Error *error) {
    Given given[N_SETTINGS] = {0};
    GOptionEntry flags[N_SETTINGS + 1] = {0};
    g_autoptr(GPtrArray) helps = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < N_SETTINGS; i++) {
        const Setting *setting = &SETTINGS[i];
        g_ptr_array_add(helps,
                        setting->preset && *setting->preset
                            ? g_strdup_printf("%s (default: %s)", setting->help, setting->preset)
                            : g_strdup(setting->help));
        bool is_switch = setting->kind == SWITCH;
        flags[i] = (GOptionEntry){
            .long_name = setting->flag,
            .arg = is_switch ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
            .arg_data = is_switch ? (void *)&given[i].present : (void *)&given[i].values,
            .description = helps->pdata[i],
            .arg_description = setting->placeholder};
    }

    *settings = (Settings){0};
    bool valid = command_parse(invocation, flags, EPILOGUE, error);
    for (size_t i = 0; i < N_SETTINGS; i++) {
        valid = valid && resolve(settings, &SETTINGS[i], &given[i], error);
        g_strfreev(given[i].values);
    }
    warn_of_unknown_variables();
    settings->db = g_strdup(invocation->db);
    int64_t cores = (int64_t)MIN(usable_cores(), MAX_DEFAULT_THREADS);
    settings->threads = settings->threads ? settings->threads : cores;
    settings->job_threads = settings->job_threads ? settings->job_threads : cores;
    return valid && check(settings, error);
}

void settings_clear(Settings *settings) {
    g_free(settings->db);
    for (size_t i = 0; i < N_SETTINGS; i++) {
        void *member = (char *)settings + SETTINGS[i].offset;
        if (SETTINGS[i].kind == TEXT)
            g_free(*(char **)member);
        else if (SETTINGS[i].kind == LIST)
            g_strfreev(*(char ***)member);
    }
    *settings = (Settings){0};
}
