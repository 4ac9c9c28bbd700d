// What is built into the program: the console, and the description of the API.
#include "server/http/request.h"
#include "server/json/yaml.h"
#include "storage/embedded.h"

static const char POLICY[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

static const struct {
    const char *suffix, *type;
} MEDIA_TYPES[] = {
    {".html", "text/html; charset=utf-8"}, {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},   {".svg", "image/svg+xml"},
    {".yaml", "application/yaml"},
};

static bool send_file(Request *request, const char *folder, const char *name, Error *error) {
    g_autofree char *path = g_strconcat(folder, name, NULL);
    const EmbeddedFile *file = embedded_file(path);
    for (size_t i = 0; file && i < G_N_ELEMENTS(MEDIA_TYPES); i++)
        if (g_str_has_suffix(name, MEDIA_TYPES[i].suffix)) {
            reply_bytes(request, MEDIA_TYPES[i].type, file->bytes,
                        (size_t)(file->end - file->bytes));
            reply_header(request, "Content-Security-Policy", POLICY);
            reply_header(request, "Referrer-Policy", "no-referrer");
            return true;
        }
    return error_set(error, ERROR_NOT_FOUND, "the console has no file '%.200s'", name);
}

static bool console(Request *request, Error *error) {
    const char *name = request->parameters[0];
    return send_file(request, "server/console/", name ? name : "index.html", error);
}

static bool description(Request *request, Error *error) {
    return send_file(request, "", "openapi.yaml", error);
}

static bool description_as_json(Request *request, Error *error G_GNUC_UNUSED) {
    return reply_json(request, 200, json_from_yaml(embedded_file("openapi.yaml")->bytes));
}

const Route PAGE_ROUTES[] = {
    {"GET", "/", console, .role = ROLE_NOBODY},
    {"GET", "/console/{file}", console, .role = ROLE_NOBODY},
    {"GET", "/openapi.yaml", description, .role = ROLE_NOBODY},
    {"GET", "/openapi.json", description_as_json, .role = ROLE_NOBODY, .lane = LANE_HEAVY},
    {0},
};
