// Nothing here opens an existing database file other than through SQLite: closing any descriptor of
// it would drop the locks that this process holds on it.
#include "storage/database/file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "storage/embedded.h"
#include "storage/store.h"

const char *const MIGRATIONS[] = {NULL};

enum { APPLICATION_ID = 0x6b677263 /* "kgrc" */, BUSY_MILLISECONDS = 5000, OWNER_ONLY = 0600 };

bool file_error(Error *error, const char *action, const char *path) {
    bool full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    return error_set(error, full ? ERROR_NO_SPACE : ERROR_FAILED, "cannot %s %s: %s", action, path,
                     g_strerror(errno));
}

// ---- Connections and formats

// Counting its memory would cost SQLite a lock, shared by all connections, for each allocation.
static void configure_sqlite(void) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

static sqlite3 *connect_to(const char *path, int flags, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure_sqlite);
    // An absolute path is never taken for a URI or for ":memory:".
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autoptr(sqlite3) db = NULL;
    if (sqlite3_open_v2(absolute, &db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK) {
        errno = sqlite3_system_errno(db);
        file_error(error, "open", path);
        return NULL;
    }
    sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return g_steal_pointer(&db);
}

static int64_t newest_format(const char *const *migrations) {
    return 1 + g_strv_length((char **)migrations);
}

// Gives format 0 for a database with nothing in it.
static bool read_format(sqlite3 *db, const char *path, int64_t newest, int64_t *format,
                        Error *error) {
    int64_t application = 0, objects = 0;
    bool read = sql_int(db, "PRAGMA application_id", NULL, &application, error) &&
                sql_int(db, "PRAGMA user_version", NULL, format, error) &&
                sql_int(db, "SELECT count(*) FROM sqlite_schema", NULL, &objects, error);
    if (!read && sqlite3_errcode(db) != SQLITE_NOTADB)
        return error_prefix(error, "%s: ", path);
    if (read && !application && !*format && !objects)
        return true;
    if (!read || application != APPLICATION_ID || *format < 1)
        return error_set(error, ERROR_DAMAGED,
                         "%s is not a kgrec database, or its start is damaged; name another file "
                         "with --db",
                         path);
    return *format <= newest ||
           error_set(
               error, ERROR_DAMAGED,
               "%s has format %ld, from a newer kgrec than this one, which reads up to format "
               "%ld; upgrade kgrec",
               path, (long)*format, (long)newest);
}

sqlite3 *file_open_reader(const char *path, Error *error) {
    g_autoptr(sqlite3) db = connect_to(path, SQLITE_OPEN_READONLY, error);
    int64_t format = 0, newest = newest_format(MIGRATIONS);
    if (!db || !read_format(db, path, newest, &format, error))
        return NULL;
    if (format == newest)
        return g_steal_pointer(&db);
    error_set(error, ERROR_CONFLICT, "%s %s; run kgrec serve on it once", path,
              format ? "has an older format" : "is empty");
    return NULL;
}

bool file_verify(sqlite3 *db, const char *pragma, Error *error) {
    g_autofree char *sql = g_strdup_printf("PRAGMA %s(1)", pragma);
    g_autofree char *verdict = NULL;
    if (!sql_text(db, sql, NULL, &verdict, error))
        return false;
    return g_strcmp0(verdict, "ok") == 0 ||
           error_set(error, ERROR_DAMAGED, "the database is damaged (%s); restore a backup",
                     g_strdelimit(verdict, "\n", ' '));
}

// ---- Copies

int file_copy_temporary(sqlite3 *db, char *template, Error *error) {
    int file = g_mkstemp_full(template, O_RDWR | O_CLOEXEC, OWNER_ONLY);
    if (file < 0) {
        file_error(error, "create", template);
        return -1;
    }
    g_autofree char *absolute = g_canonicalize_filename(template, NULL);
    if (sql_run(db, "VACUUM INTO ?", SQL_ARGS(SQL_TEXT(absolute)), error))
        return file;
    if (error->kind == ERROR_NO_SPACE)
        error_set(error, ERROR_NO_SPACE, "there is no room for a copy of the database in %s",
                  template);
    close(file);
    unlink(template);
    return -1;
}

static bool sync_path(const char *path, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool synced = (file >= 0 && fsync(file) == 0) || file_error(error, "sync", path);
    if (file >= 0)
        close(file);
    return synced;
}

bool file_copy(sqlite3 *db, const char *target, Error *error) {
    if (g_file_test(target, G_FILE_TEST_EXISTS))
        return error_set(error, ERROR_CONFLICT, "%s exists; remove it or choose another name",
                         target);
    g_autofree char *partial = g_strconcat(target, ".partial-XXXXXX", NULL);
    g_autofree char *directory = g_path_get_dirname(target);
    int file = file_copy_temporary(db, partial, error);
    if (file < 0)
        return false;
    close(file);
    bool copied = sync_path(partial, error) &&
                  (rename(partial, target) == 0 || file_error(error, "create", target));
    if (!copied)
        unlink(partial);
    return copied && sync_path(directory, error);
}

// ---- The lock

// Beside the real file, so that a symbolic link does not get round it.
static int open_lock(const char *path, int flags) {
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *name = g_strconcat(real ? real : path, ".lock", NULL);
    return open(name, flags | O_CLOEXEC, OWNER_ONLY);
}

// Unlike flock, a lock of this kind can be asked about without being taken.
static const struct flock WHOLE_FILE = {.l_type = F_WRLCK, .l_whence = SEEK_SET};

static bool take_lock(Primary *primary, const char *path, Error *error) {
    primary->lock = open_lock(path, O_RDWR | O_CREAT);
    if (primary->lock >= 0 && fcntl(primary->lock, F_OFD_SETLK, &WHOLE_FILE) == 0)
        return primary_announce(primary, "", error);
    if (primary->lock < 0 || errno != EAGAIN)
        return file_error(error, "lock", path);
    g_autofree char *address = store_server_address(path);
    return error_set(error, ERROR_CONFLICT, "%s is in use by another kgrec %s%s", path,
                     address ? "server, at " : "process", address ? address : "");
}

bool primary_announce(const Primary *primary, const char *address, Error *error) {
    ssize_t length = (ssize_t)strlen(address);
    return (ftruncate(primary->lock, 0) == 0 &&
            pwrite(primary->lock, address, (size_t)length, 0) == length) ||
           file_error(error, "write", "the database's lock file");
}

char *store_server_address(const char *path) {
    int file = open_lock(path, O_RDONLY);
    if (file < 0)
        return NULL;
    char address[1024];
    struct flock holder = WHOLE_FILE;
    bool held = fcntl(file, F_OFD_GETLK, &holder) == 0 && holder.l_type != F_UNLCK;
    ssize_t length = held ? read(file, address, sizeof address) : 0;
    close(file);
    return length > 0 ? g_strndup(address, (size_t)length) : NULL;
}

// ---- The primary

static bool set_format(sqlite3 *db, const char *statements, int64_t format, Error *error) {
    g_autofree char *sql = g_strdup_printf(
        "BEGIN IMMEDIATE; %s; PRAGMA application_id = %d; PRAGMA user_version = %ld; COMMIT",
        statements, APPLICATION_ID, (long)format);
    return sql_script(db, sql, error);
}

// All the steps share one transaction, so that a failure leaves the old format.
static bool migrate(sqlite3 *db, const char *path, const char *const *migrations, int64_t format,
                    Error *error) {
    g_autofree char *copy = g_strdup_printf("%s.format-%ld", path, (long)format);
    g_autofree char *steps = g_strjoinv(";", (char **)migrations + format - 1);
    unlink(copy); // from an attempt that failed, and perhaps out of date
    if (!file_copy(db, copy, error) || !set_format(db, steps, newest_format(migrations), error))
        return error_prefix(error, "cannot bring %s up from format %ld: ", path, (long)format);
    g_message("migrated the database from format %ld, and kept a copy in %s", (long)format, copy);
    return true;
}

bool primary_open(Primary *primary, const char *path, const char *const *migrations, Error *error) {
    *primary = (Primary){.lock = -1};
    int created = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    if (created >= 0)
        close(created);
    else if (errno != EEXIST)
        return file_error(error, "create", path);

    // The first look keeps a lock file from appearing beside a stranger's file. The second counts.
    int64_t format = 0, newest = newest_format(migrations);
    sqlite3 *db = primary->db = connect_to(path, SQLITE_OPEN_READWRITE, error);
    if (!db || !read_format(db, path, newest, &format, error) || !take_lock(primary, path, error) ||
        !read_format(db, path, newest, &format, error))
        return false;
    if (!sql_script(db, "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON", error))
        return false;
    if (format == 0)
        return (chmod(path, OWNER_ONLY) == 0 || file_error(error, "protect", path)) &&
               sql_script(db, "PRAGMA journal_mode = WAL", error) &&
               set_format(db, embedded_file("schema.sql")->bytes, newest, error);
    if (format == newest)
        return true;
    if (!file_verify(db, "quick_check", error))
        return error_prefix(error, "%s: ", path);
    return migrate(db, path, migrations, format, error);
}

bool primary_accept(Primary *primary, bool replicated, Error *error) {
    g_autofree char *mode = NULL;
    if (!sql_text(primary->db, "PRAGMA journal_mode = WAL", NULL, &mode, error))
        return false;
    if (g_strcmp0(mode, "wal") != 0)
        return error_set(error, ERROR_FAILED,
                         "this file system cannot keep a write-ahead log; use a local disk");
    if (replicated)
        sqlite3_wal_autocheckpoint(primary->db, 0);
    sqlite3_db_config(primary->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, replicated, NULL);
    return sql_script(primary->db,
                      "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864", error);
}

bool primary_empty_log(const Primary *primary) {
    sqlite3_busy_timeout(primary->db, 0);
    int status =
        sqlite3_wal_checkpoint_v2(primary->db, "main", SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(primary->db, BUSY_MILLISECONDS);
    return status == SQLITE_OK;
}

void primary_close(Primary *primary) {
    sqlite3_close_v2(primary->db);
    if (primary->lock >= 0)
        close(primary->lock);
    *primary = (Primary){.lock = -1};
}
