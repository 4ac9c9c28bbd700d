#include "server/auth/keys.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/random.h>

#include "server/log.h"

enum { KEY_BYTES = 24, SHORTEST_SAFE_KEY = 16 };
static const char *const VARIABLES[] = {
    [ROLE_API] = "KGREC_API_KEY", [ROLE_ADMIN] = "KGREC_ADMIN_KEY"};

// Never changed once published. Readers hold no lock, so replaced sets stay until the end.
typedef struct KeySet {
    char **by_role[ROLE_ADMIN + 1];
    struct KeySet *previous;
} KeySet;

struct Keys {
    char *path;
    KeySet *_Atomic current;
};

static void key_sets_free(KeySet *set) {
    for (KeySet *previous; set; set = previous) {
        previous = set->previous;
        g_strfreev(set->by_role[ROLE_API]);
        g_strfreev(set->by_role[ROLE_ADMIN]);
        g_free(set);
    }
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeySet, key_sets_free)

static const char *from_environment(Role role) {
    const char *value = g_getenv(VARIABLES[role]);
    return value && *value ? value : NULL;
}

static bool needs_file(void) {
    return !from_environment(ROLE_API) || !from_environment(ROLE_ADMIN);
}

static bool create_file(const char *path, Error *error) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (Role role = ROLE_API; role <= ROLE_ADMIN; role++) {
        guchar bytes[KEY_BYTES];
        if (getentropy(bytes, sizeof bytes) != 0)
            return error_set(error, ERROR_FAILED, "cannot make a key: %s", g_strerror(errno));
        g_autofree char *key = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, sizeof bytes);
        g_string_append_printf(text, "%s=%s\n", VARIABLES[role], key);
    }
    g_autoptr(GError) fault = NULL;
    if (!g_file_set_contents_full(path, text->str, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, &fault))
        return error_set(error, ERROR_FAILED, "cannot write the keys: %s", fault->message);
    return true;
}

// The value of the last NAME=value line for `role`. Shells read the file too, so it may be in
// quotes; NULL when they are not closed. The caller frees it.
static char *from_lines(char **lines, Role role) {
    g_autofree char *prefix = g_strconcat(VARIABLES[role], "=", NULL);
    const char *value = "";
    for (char **line = lines; line && *line; line++)
        if (g_str_has_prefix(*line, prefix))
            value = *line + strlen(prefix);
    return *value == '"' || *value == '\'' ? g_shell_unquote(value, NULL) : g_strdup(value);
}

static bool check_keys(const KeySet *set, Role role, const char *path, Error *error) {
    char **keys = set->by_role[role];
    if (!*keys)
        return error_set(error, ERROR_INVALID, "%s is set neither in the environment nor in %s",
                         VARIABLES[role], path);
    bool is_list = keys[1] != NULL;
    for (; *keys; keys++) {
        bool weak = strlen(g_strstrip(*keys)) < SHORTEST_SAFE_KEY;
        // A password with a comma in it must not turn into two weak keys.
        if (!**keys || (weak && is_list))
            return error_set(error, ERROR_INVALID,
                             "%s must be one key, or keys of at least %d characters with commas "
                             "between them",
                             VARIABLES[role], SHORTEST_SAFE_KEY);
        if (role == ROLE_ADMIN && g_strv_contains((const char **)set->by_role[ROLE_API], *keys))
            return error_set(error, ERROR_INVALID, "the admin key must differ from the API key");
        if (weak)
            log_warning("a key is short enough to guess", "{s:s}", "key", VARIABLES[role]);
    }
    return true;
}

bool keys_reload(Keys *keys, Error *error) {
    g_auto(GStrv) lines = NULL;
    if (needs_file()) {
        g_autofree char *text = NULL;
        g_autoptr(GError) fault = NULL;
        if (!g_file_get_contents(keys->path, &text, NULL, &fault))
            return error_set(error, ERROR_FAILED, "cannot read the keys: %s", fault->message);
        lines = g_strsplit(text, "\n", -1);
    }
    g_autoptr(KeySet) set = g_new0(KeySet, 1);
    for (Role role = ROLE_API; role <= ROLE_ADMIN; role++) {
        g_autofree char *list =
            from_environment(role) ? g_strdup(from_environment(role)) : from_lines(lines, role);
        set->by_role[role] = g_strsplit(list ? list : "", ",", -1);
        if (!check_keys(set, role, keys->path, error))
            return false;
    }
    set->previous = keys->current;
    keys->current = g_steal_pointer(&set);
    if (lines)
        log_info("keys are in a file", "{s:s}", "path", keys->path);
    return true;
}

Keys *keys_open(const char *path, Error *error) {
    if (needs_file() && !g_file_test(path, G_FILE_TEST_EXISTS) && !create_file(path, error))
        return NULL;
    Keys *keys = g_new0(Keys, 1);
    keys->path = g_strdup(path);
    if (!keys_reload(keys, error))
        g_clear_pointer(&keys, keys_free);
    return keys;
}

void keys_free(Keys *keys) {
    key_sets_free(keys->current);
    g_free(keys->path);
    g_free(keys);
}

const char *const *keys_of(const Keys *keys, Role role) {
    return (const char *const *)keys->current->by_role[role];
}

bool secret_equals(const char *secret, const char *guess) {
    size_t length = strlen(secret), guess_length = strlen(guess);
    volatile unsigned char difference = length != guess_length;
    const char *other = length == guess_length ? guess : secret;
    for (size_t i = 0; i < length; i++)
        difference |= (unsigned char)(secret[i] ^ other[i]);
    return difference == 0;
}

Role keys_role(const Keys *keys, const char *credential) {
    for (Role role = ROLE_API; role <= ROLE_ADMIN; role++)
        for (const char *const *key = keys_of(keys, role); *key; key++)
            if (secret_equals(*key, credential))
                return role;
    return ROLE_NOBODY;
}
