#include "storage/table/input_file.h"

#include <errno.h>
#include <string.h>

InputFile *input_file_copy(FILE *stream, Error *error) {
    g_autoptr(InputFile) copy = tmpfile();
    char bytes[64 << 10];
    for (size_t count; copy && (count = fread(bytes, 1, sizeof bytes, stream)) > 0;)
        if (fwrite(bytes, 1, count, copy) != count)
            break;
    if (ferror(stream))
        error_set(error, ERROR_INVALID, "cannot read the file: %s", g_strerror(errno));
    else if (!copy || fflush(copy) != 0 || ferror(copy))
        error_set(error, ERROR_FAILED, "cannot write a temporary file: %s", g_strerror(errno));
    else
        return g_steal_pointer(&copy);
    return NULL;
}

InputFile *input_file_open(const char *path, Error *error) {
    if (strcmp(path, "-") == 0)
        return input_file_copy(stdin, error);
    g_autoptr(InputFile) file = fopen(path, "re");
    if (!file) {
        error_set(error, ERROR_NOT_FOUND, "cannot open %s: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&file)
                                                     : input_file_copy(file, error);
}
