#include "tests/fuzz/site.h"

#include <cblas.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <zlib.h>

#include "server/commands/serve.h"
#include "server/jobs/versions.h"

void must(bool succeeded, const Error *error) {
    if (!succeeded)
        g_error("%s", error->message);
}

static void announce(App *app, void *context) {
    Site *site = context;
    site->app = app;
    sem_post(&site->ready);
}

static void *run_server(void *context) {
    Site *site = context;
    Error error;
    must(serve(&site->settings, (ServeHooks){.announce = announce, .context = site}, &error),
         &error);
    return NULL;
}

static void unpack_database(const char *path) {
    enum { ROOM = 1 << 20 };
    g_autofree char *bytes = g_malloc(ROOM);
    gzFile packed = gzopen(TESTS_FOLDER "/api/formats/1.sqlite.gz", "re");
    int size = gzread(packed, bytes, ROOM);
    gzclose(packed);
    g_assert(size > 0 && size < ROOM && g_file_set_contents(path, bytes, size, NULL));
}

static void configure(Site *site, const char *path) {
    g_auto(GStrv) flags = g_strsplit("--listen=127.0.0.1:0 --threads=1 --token-rate=0 "
                                     "--retrain-every=0 --keep-versions=100 --idle-seconds=86400 "
                                     "--public-fields=title,genre",
                                     " ", -1);
    Invocation invocation = {.command = &(Command){.name = "serve"},
                             .arguments = g_steal_pointer(&flags)};
    Error error;
    must(settings_parse(&site->settings, &invocation, &error), &error);
    g_strfreev(invocation.arguments);
    g_free(invocation.db);
    g_free(site->settings.db);
    site->settings.db = g_strdup(path);
}

static sqlite3 *copy_to_memory(const Store *store) {
    Error error;
    g_autoptr(sqlite3) reader = store_read(store, &error);
    must(reader, &error);
    sqlite3 *copy;
    sqlite3_open(":memory:", &copy);
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", reader, "main");
    sqlite3_backup_step(backup, -1);
    g_assert(sqlite3_backup_finish(backup) == SQLITE_OK);
    return copy;
}

Site *site_open(void) {
    openblas_set_num_threads(1);
    Site *site = g_new0(Site, 1);
    site->socket = -1;
    site->folder = g_dir_make_tmp("kgrec-fuzz-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(site->folder, "kgrec.db", NULL);
    unpack_database(path);
    configure(site, path);
    sem_init(&site->ready, 0, 0);
    g_assert(pthread_create(&site->thread, NULL, run_server, site) == 0);
    TEMP_FAILURE_RETRY(sem_wait(&site->ready));
    site->spare = copy_to_memory(site->app->store);
    return site;
}

void site_close(Site *site) {
    close(site->socket);
    sqlite3_close(site->spare);
    pthread_kill(site->thread, SIGINT);
    pthread_join(site->thread, NULL);
    g_autoptr(GDir) files = g_dir_open(site->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(site->folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(site->folder);
    g_free(site->folder);
    settings_clear(&site->settings);
    memo_clear(&site->memo);
    arena_clear(&site->arena);
    g_free(site);
}

Desk site_desk(Site *site, const View *view) {
    VersionChoice choice;
    Error error;
    must(versions_choose(site->app->versions, 0, NULL, &choice, &error), &error);
    return (Desk){view, choice.trained, g_get_real_time(), &site->memo, &site->arena};
}
