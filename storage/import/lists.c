#include "storage/import/lists.h"

#include <string.h>

#include "storage/table/table.h"

bool list_is_bracketed(const char *text) {
    if (*text == '{')
        return g_str_has_suffix(text, "}") && !strchr(text, ':');
    return *text == '[' && g_str_has_suffix(text, "]") && !strstr(text, "] [");
}

bool list_is_certain(const char *text) {
    return text[0] == '[' && list_is_bracketed(text) && strchr("\"']", text[1]);
}

static bool split_json(const char *text, Arena *arena, GPtrArray *elements) {
    json_auto_t *array = json_loads(text, 0, NULL);
    size_t i;
    json_t *element;
    json_array_foreach(array, i, element) {
        if (json_is_string(json_object_get(element, "name")))
            element = json_object_get(element, "name");
        if (json_is_null(element))
            continue;
        g_autofree char *other = json_is_string(element) ? NULL : table_json_text(element);
        g_ptr_array_add(elements, arena_strdup(arena, other ? other : json_string_value(element)));
    }
    return json_is_array(array);
}

// Elements stand between commas, bare or in either kind of quotes with backslash escapes.
static void split_bracketed(char *text, GPtrArray *elements) {
    text[strlen(text) - 1] = '\0';
    for (char *in = text + 1; *(in += strspn(in, " ,"));) {
        char quote = *in == '\'' || *in == '"' ? *in++ : '\0';
        char *element = in, *out = in;
        for (; *in && *in != (quote ? quote : ','); *out++ = *in++)
            in += *in == '\\' && in[1];
        in += *in != '\0';
        *out = '\0';
        if (*g_strchomp(element))
            g_ptr_array_add(elements, element);
    }
}

void list_split(const char *text, char separator, Arena *arena, GPtrArray *elements) {
    if (*text == '[' && split_json(text, arena, elements))
        return;
    char *rest = arena_strdup(arena, text);
    if (list_is_bracketed(text)) {
        split_bracketed(rest, elements);
        return;
    }
    for (char *piece; (piece = strsep(&rest, (char[]){separator, '\0'}));)
        if (*g_strstrip(piece))
            g_ptr_array_add(elements, piece);
}

bool list_add_ancestors(GPtrArray *elements, Arena *arena) {
    enum { MOST_ANCESTORS = 8 };
    guint given = elements->len;
    for (guint i = 0; i < given; i++) {
        const char *path = elements->pdata[i], *end = path;
        for (int depth = 0; depth < MOST_ANCESTORS && *end && (end = strstr(end + 1, " > "));
             depth++) {
            g_autofree char *ancestor = g_strndup(path, end - path);
            g_ptr_array_add(elements, arena_strdup(arena, ancestor));
        }
    }
    return elements->len > given;
}
