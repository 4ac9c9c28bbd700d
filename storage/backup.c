#include "storage/backup.h"

#include <unistd.h>

#include "storage/database/file.h"
#include "storage/store.h"
#include "storage/versions.h"

static const char UNFINISHED[] = ".unfinished-backup-";

bool backup_to_file(const char *path, const char *target, Error *error) {
    g_autoptr(sqlite3) db = file_open_reader(path, error);
    return db && file_copy(db, target, error);
}

int backup_to_descriptor(const char *path, Error *error) {
    g_autoptr(sqlite3) db = file_open_reader(path, error);
    if (!db)
        return -1;
    g_autofree char *name = g_strconcat(path, UNFINISHED, "XXXXXX", NULL);
    int file = file_copy_temporary(db, name, error);
    if (file >= 0)
        unlink(name);
    return file;
}

void backup_sweep(const char *path) {
    g_autofree char *directory = g_path_get_dirname(path), *base = g_path_get_basename(path);
    g_autofree char *prefix = g_strconcat(base, UNFINISHED, NULL);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));)
        if (g_str_has_prefix(entry, prefix)) {
            g_autofree char *name = g_build_filename(directory, entry, NULL);
            unlink(name);
        }
}

bool backup_check(const char *path, Checked *checked, Error *error) {
    g_autoptr(sqlite3) db = file_open_reader(path, error);
    if (!db)
        return false;
    if (!sql_script(db, "BEGIN", error) || !file_verify(db, "integrity_check", error) ||
        !versions_verify(db, &checked->versions, error))
        return error_prefix(error, "%s: ", path);
    g_autoptr(Store) store = store_open(&(StoreOptions){path, .mode = STORE_READ_ONLY}, error);
    if (!store)
        return false;
    g_autoptr(Hold) hold = live_hold(store_live(store));
    checked->counts = *view_counts(hold_view(hold));
    return true;
}
