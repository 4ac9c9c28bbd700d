// GET /admin/backup
#include "storage/backup.h"

#include "server/http/request.h"
#include "storage/store.h"

static bool get_backup(Request *request, Error *error) {
    int file = backup_to_descriptor(store_path(request->app->store), error);
    return file >= 0 && reply_file(request, "application/vnd.sqlite3", "kgrec-backup.db", file);
}

const Route BACKUP_ROUTES[] = {
    {"GET", "/admin/backup", get_backup, .role = ROLE_ADMIN, .lane = LANE_BULK},
    {0},
};
