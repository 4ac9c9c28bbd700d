// A file's bytes as UTF-8 text: unpacked when it is gzip, converted when an encoding is named.
// They read with pread, so any number of them can share one descriptor.
#pragma once

#include "core/base/error.h"
#include "core/base/types.h"

enum {
    MAX_ROW_BYTES = 4 << 20,
    // Compressed input may expand to this many times its size, and always to FREE_EXPANSION bytes.
    MAX_EXPANSION = 200,
    FREE_EXPANSION = 64 << 20,
};

// The outcome of reading a line, a row or a cell. The last two fill in the Error.
typedef enum {
    READ_OK,
    READ_NOTHING, // the end of the file, or an empty cell
    READ_BAD,     // this row is unreadable, and the next may be fine
    READ_FAILED,  // the whole file is
} Reading;

// Each fills in the Error and returns its outcome, as error_set returns false.
#define read_bad(error, ...) (error_set(error, ERROR_INVALID, __VA_ARGS__), READ_BAD)
#define read_failed(error, ...) (error_set(error, ERROR_INVALID, __VA_ARGS__), READ_FAILED)

typedef struct TextSource TextSource;

// `fd` is a regular file, and stays the caller's. `encoding` is an iconv name, or NULL for UTF-8.
TextSource *source_open(int fd, const char *encoding, Error *error);
void source_close(TextSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TextSource, source_close)

// The text that is read ahead and not yet taken: some kilobytes at the start of a file.
const char *source_peek(const TextSource *source);

// The next line, without its end. The caller may write to it, and it lasts until the next call.
Reading source_line(TextSource *source, char **line, size_t *length, Error *error);
// The LF, CRLF or CR that ended it, or "" when the file did.
const char *source_line_end(const TextSource *source);

// For JSON, where lines mean nothing: at most `limit` bytes, ending at the first of `stops`.
Reading source_take(TextSource *source, const char *stops, char *bytes, size_t limit,
                    size_t *length, Error *error);

// How many lines have been taken, and what share of the file.
uint64_t source_lines(const TextSource *source);
double source_progress(const TextSource *source);
// True when only blank lines and separators are left.
bool source_finished(const TextSource *source);
