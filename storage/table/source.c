#include "storage/table/source.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK = 64 << 10 };

struct TextSource {
    int fd;
    off_t size, offset;

    bool compressed, in_member;
    z_stream gzip;
    unsigned char packed[CHUNK];

    GIConv converter; // NULL for UTF-8
    char raw[CHUNK];
    size_t n_raw; // unconverted bytes

    GString *text;
    size_t taken; // bytes of `text`
    uint64_t expanded, lines;
    bool ended;
    const char *line_end;
};

// Files that people mistake for text tables.
#define UNPACK "; unpack it, or compress it with gzip"
static const struct {
    const char *start, *message;
} OTHER_FORMATS[] = {
    {"PK\3\4", "this is an .xlsx workbook or a zip archive; save the sheet as CSV UTF-8, or unzip"},
    {"\xD0\xCF\x11\xE0", "this is an .xls workbook; save the sheet as CSV UTF-8"},
    {"PAR1\x15", "this is a Parquet file; write it out as CSV or JSON Lines"},
    {"\3757zXZ", "this file is compressed with xz" UNPACK},
    {"BZh91AY&SY", "this file is compressed with bzip2" UNPACK},
    {"\x28\xB5\x2F\xFD", "this file is compressed with zstd" UNPACK},
    {"<?xml ", "this is XML; write it out as CSV or JSON Lines"},
    {"SQLite format 3", "this is an SQLite database; write the table out as CSV"},
    {"\xFF\xFE", "this file is UTF-16; save it as UTF-8, or pass encoding=UTF-16"},
    {"\xFE\xFF", "this file is UTF-16; save it as UTF-8, or pass encoding=UTF-16"},
};

static ssize_t read_file(TextSource *source, void *bytes, size_t limit, Error *error) {
    ssize_t count = pread(source->fd, bytes, limit, source->offset);
    if (count < 0)
        error_set(error, ERROR_FAILED, "cannot read the file: %s", g_strerror(errno));
    else
        source->offset += count;
    return count;
}

static ssize_t read_gzip(TextSource *source, void *bytes, size_t limit, Error *error) {
    z_stream *gzip = &source->gzip;
    gzip->next_out = bytes;
    gzip->avail_out = limit;
    while (gzip->avail_out == limit) {
        if (gzip->avail_in == 0) {
            ssize_t count = read_file(source, source->packed, CHUNK, error);
            if (count < 0 || (count == 0 && !source->in_member))
                return count;
            gzip->next_in = source->packed;
            gzip->avail_in = count;
        }
        int status = inflate(gzip, Z_NO_FLUSH);
        source->in_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END) {
            inflateReset(gzip); // gzip files may be joined end to end
        } else if (status != Z_OK) {
            error_set(error, ERROR_INVALID, "the gzip data is damaged or cut short");
            return -1;
        }
    }
    return (ssize_t)(limit - gzip->avail_out);
}

// Moves `raw` to `text`, but for a last character that the next chunk completes.
static void convert(TextSource *source) {
    if (!source->converter) {
        g_string_append_len(source->text, source->raw, (gssize)source->n_raw);
        source->n_raw = 0;
        return;
    }
    size_t start = source->text->len, room = 4 * source->n_raw + 1;
    g_string_set_size(source->text, start + room);
    char *in = source->raw, *out = source->text->str + start;
    while (g_iconv(source->converter, &in, &source->n_raw, &out, &room) == (gsize)-1 &&
           errno != E2BIG && (errno == EILSEQ || source->ended)) {
        *out++ = '\xFF'; // never valid UTF-8, so the fault is reported with its line
        room--;
        in++;
        source->n_raw--;
    }
    g_string_truncate(source->text, out - source->text->str);
    memmove(source->raw, in, source->n_raw);
}

// Drops the text that was taken, and appends one more chunk.
static bool fill(TextSource *source, Error *error) {
    g_string_erase(source->text, 0, (gssize)source->taken);
    source->taken = 0;
    ssize_t count = (source->compressed ? read_gzip : read_file)(
        source, source->raw + source->n_raw, CHUNK - source->n_raw, error);
    if (count < 0)
        return false;
    source->ended = count == 0;
    source->n_raw += count;
    source->expanded += count;
    if (source->expanded > MAX((uint64_t)source->size * MAX_EXPANSION, FREE_EXPANSION))
        return error_set(error, ERROR_TOO_LARGE,
                         "the gzip data expands to over %d times its size; send it unpacked",
                         MAX_EXPANSION);
    convert(source);
    return true;
}

static bool start(TextSource *source, const char *encoding, Error *error) {
    struct stat file;
    if (fstat(source->fd, &file) != 0 || !S_ISREG(file.st_mode))
        return error_set(error, ERROR_INVALID, "this is not a regular file");
    source->size = file.st_size;

    char magic[2];
    source->compressed = pread(source->fd, magic, 2, 0) == 2 && memcmp(magic, "\x1F\x8B", 2) == 0;
    if (source->compressed && inflateInit2(&source->gzip, 16 + MAX_WBITS) != Z_OK)
        return error_set(error, ERROR_FAILED, "no memory to unpack the file");

    if (encoding) {
        GIConv converter = g_iconv_open("UTF-8", encoding);
        if ((intptr_t)converter == -1)
            return error_set(error, ERROR_INVALID,
                             "unknown encoding \"%s\"; use a name that iconv knows, such as "
                             "latin1, windows-1252 or UTF-16",
                             encoding);
        source->converter = converter;
    }
    if (!fill(source, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(OTHER_FORMATS); i++)
        if (g_str_has_prefix(source->text->str, OTHER_FORMATS[i].start))
            return error_set(error, ERROR_INVALID, "%s", OTHER_FORMATS[i].message);
    if (g_str_has_prefix(source->text->str, "\xEF\xBB\xBF"))
        source->taken = 3;
    return true;
}

TextSource *source_open(int fd, const char *encoding, Error *error) {
    g_autoptr(TextSource) source = g_new0(TextSource, 1);
    source->fd = fd;
    source->text = g_string_new("");
    return start(source, encoding, error) ? g_steal_pointer(&source) : NULL;
}

void source_close(TextSource *source) {
    if (source->compressed)
        inflateEnd(&source->gzip);
    if (source->converter)
        g_iconv_close(source->converter);
    g_string_free(source->text, TRUE);
    g_free(source);
}

const char *source_peek(const TextSource *source) {
    return source->text->str + source->taken;
}

// The length of the next line, of which `length` bytes are measured already. Adds the others to the
// bitwise or in `bits`, with NUL counted as 0xFF.
static size_t measure_line(const TextSource *source, size_t length, unsigned *bits) {
    const unsigned char *line = (const unsigned char *)source_peek(source);
    size_t left = source->text->len - source->taken;
    unsigned seen = *bits;
    for (; length < left && line[length] != '\n' && line[length] != '\r'; length++)
        seen |= line[length] ? line[length] : 0xFF;
    *bits = seen;
    return length;
}

Reading source_line(TextSource *source, char **line, size_t *length, Error *error) {
    unsigned bits = 0;
    *length = 0;
    // Reads one byte past the line's end, to tell CR from CRLF.
    while (source->taken + (*length = measure_line(source, *length, &bits)) + 1 >=
               source->text->len &&
           !source->ended) {
        if (*length > MAX_ROW_BYTES) {
            error_set(error, ERROR_TOO_LARGE, "line %" PRIu64 " is longer than %d MiB",
                      source->lines + 1, MAX_ROW_BYTES >> 20);
            return READ_FAILED;
        }
        if (!fill(source, error))
            return READ_FAILED;
    }
    if (source->taken == source->text->len)
        return READ_NOTHING;

    *line = source->text->str + source->taken;
    char *end = *line + *length;
    bool crlf = end[0] == '\r' && end[1] == '\n';
    source->line_end = crlf ? "\r\n" : *end == '\r' ? "\r" : *end ? "\n" : "";
    source->taken = MIN(source->taken + *length + 1 + crlf, source->text->len);
    source->lines++;
    *end = '\0';

    const char *fault;
    if (bits < 0x80 || g_utf8_validate_len(*line, *length, &fault))
        return READ_OK;
    if (*fault == '\0')
        return read_bad(error, "the text holds a NUL byte; if the file is UTF-16, pass "
                               "encoding=UTF-16LE");
    return read_bad(error,
                    "the text is not %s; name the file's encoding, as in encoding=latin1 "
                    "or encoding=windows-1252",
                    source->converter ? "in the encoding given" : "UTF-8");
}

const char *source_line_end(const TextSource *source) {
    return source->line_end;
}

Reading source_take(TextSource *source, const char *stops, char *bytes, size_t limit,
                    size_t *length, Error *error) {
    while (source->taken == source->text->len) {
        if (source->ended)
            return READ_NOTHING;
        if (!fill(source, error))
            return READ_FAILED;
    }
    *length = 0;
    while (*length < limit && source->taken < source->text->len) {
        char byte = source->text->str[source->taken++];
        bytes[(*length)++] = byte;
        source->lines += byte == '\n';
        if (strchr(stops, byte))
            break;
    }
    return READ_OK;
}

uint64_t source_lines(const TextSource *source) {
    return source->lines;
}

double source_progress(const TextSource *source) {
    return source->size ? (double)source->offset / (double)source->size : 1;
}

bool source_finished(const TextSource *source) {
    const char *rest = source_peek(source);
    return source->offset == source->size && !rest[strspn(rest, " \t\r\n,;")];
}
