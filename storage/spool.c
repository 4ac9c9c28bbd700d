#include "storage/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include "storage/database/file.h"

static bool fail(Error *error, const char *action) {
    return file_error(error, action, "a temporary file beside the database");
}

FILE *spool_open(const char *database, Error *error) {
    g_autofree char *path = g_strconcat(database, "-spool-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    FILE *spool = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!spool)
        fail(error, "create");
    if (descriptor >= 0)
        unlink(path);
    return spool;
}

bool spool_write(FILE *spool, const void *bytes, size_t size, Error *error) {
    return !size || fwrite(bytes, size, 1, spool) == 1 || fail(error, "write");
}

bool spool_rewind(FILE *spool, Error *error) {
    return fseek(spool, 0, SEEK_SET) == 0 || fail(error, "write");
}

bool spool_read(FILE *spool, void *bytes, size_t size, Error *error) {
    return !size || fread(bytes, size, 1, spool) == 1 || fail(error, "read");
}
