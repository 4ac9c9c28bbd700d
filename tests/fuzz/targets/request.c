// The input is a line such as "key POST /events", and then a body. With "token" for "key" it is
// sent with a browser token. The reply must be JSON, and no fault of the server's.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/auth/token.h"
#include "server/jobs/job.h"
#include "server/json/fields.h"
#include "server/json/parse.h"
#include "tests/fuzz/target.h"

static int connect_to(const App *app) {
    uint16_t port = (uint16_t)strtoul(strrchr(app->url, ':') + 1, NULL, 10);
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert(connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
    return connection;
}

static void receive_more(int connection, GString *reply) {
    char bytes[16 << 10];
    ssize_t count = TEMP_FAILURE_RETRY(recv(connection, bytes, sizeof bytes, 0));
    g_assert(count > 0);
    g_string_append_len(reply, bytes, count);
}

// Returns the status.
static long exchange(Site *site, const GString *request) {
    if (site->socket < 0)
        site->socket = connect_to(site->app);
    g_assert(write(site->socket, request->str, request->len) == (ssize_t)request->len);
    g_autoptr(GString) reply = g_string_new(NULL);
    while (!strstr(reply->str, "\r\n\r\n"))
        receive_more(site->socket, reply);
    size_t head_size = (size_t)(strstr(reply->str, "\r\n\r\n") - reply->str) + 4;
    g_autofree char *head = g_strndup(reply->str, head_size);
    size_t size = strtoul(strchr(strstr(head, "Content-Length:"), ' '), NULL, 10);
    while (reply->len < head_size + size)
        receive_more(site->socket, reply);
    if (strstr(head, "Connection: close")) {
        close(site->socket);
        site->socket = -1;
    }

    long status = strtol(strchr(head, ' '), NULL, 10);
    json_auto_t *body = json_loadb(reply->str + head_size, size, JSON_REJECT_DUPLICATES, NULL);
    if (status >= 500 || (strstr(head, "json\r\n") && !body))
        g_error("%s", reply->str);
    return status;
}

// A job would run for long, so its request is only checked.
static void check_job(const JobKind *kind, Input body) {
    Error error;
    json_auto_t *request = parse_json(body.bytes, body.size, &(size_t){0}, &error);
    if (request && !kind->check(request, &error))
        must(error.kind == ERROR_INVALID, &error);
}

static void send_request(Site *site, const char *who, const char *method, const char *target,
                         Input body) {
    const Keys *keys = site->app->keys;
    g_autofree char *credential =
        strcmp(who, "token") == 0
            ? token_sign(keys_of(keys, ROLE_API)[0], "u1", g_get_real_time() + 600 * SECOND)
            : g_strdup(keys_of(keys, ROLE_ADMIN)[0]);
    g_autoptr(GString) request = g_string_new(NULL);
    g_string_printf(request,
                    "%s %s HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %zu\r\n\r\n",
                    method, target, credential, body.size);
    g_string_append_len(request, body.bytes, (gssize)body.size);
    bool is_query = g_strv_contains(NAMES("/recommend", "/similar", "/predict"), target);
    site->changes += exchange(site, request) == 200 && strcmp(method, "GET") != 0 && !is_query;
}

void fuzz_request(Site *site, Input input) {
    char *line = input_take_line(&input);
    const char *who = strsep(&line, " "), *method = strsep(&line, " ");
    const char *target = strsep(&line, " \r");
    if (!target || *target != '/' ||
        !g_strv_contains(NAMES("GET", "POST", "PUT", "PATCH", "DELETE"), method))
        return;
    if (g_str_has_prefix(target, "/admin/retrain"))
        check_job(&TRAIN_JOB, input);
    else if (g_str_has_prefix(target, "/admin/evaluate"))
        check_job(&EVALUATE_JOB, input);
    else if (!g_str_has_prefix(target, "/admin/export/")) // whose replies declare no length
        send_request(site, who, method, target, input);
}
