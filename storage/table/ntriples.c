// N-Triples, as the columns head, relation and tail. An IRI loses its angle brackets, and a literal
// its quotes, language and type.
#include <string.h>

#include "storage/table/format.h"

#define TERM "(?|<([^>]*)>|(_:\\S+)|\"((?:[^\"\\\\]++|\\\\.)*+)\"(?:@[\\w-]+|\\^\\^<[^>]*>)?)"

typedef struct {
    GRegex *statement, *escape;
    char *terms[3];
    Cell cells[3];
} Parser;

static bool matches(const char *start) {
    return g_regex_match_simple("^(#.*\\R\\s*)*+(<[^>\\s]*>|_:\\S+)\\s*<[^>\\s]*>\\s*[<\"_]", start,
                                G_REGEX_RAW, 0);
}

static bool survey(Table *table, Error *error G_GNUC_UNUSED) {
    table->layout.has_header = true;
    g_ptr_array_add(table->layout.names, g_strdup("head"));
    g_ptr_array_add(table->layout.names, g_strdup("relation"));
    g_ptr_array_add(table->layout.names, g_strdup("tail"));
    return true;
}

static void *new_parser(const Table *table G_GNUC_UNUSED) {
    Parser *parser = g_new0(Parser, 1);
    parser->statement =
        g_regex_new("^\\s*" TERM "\\s*" TERM "\\s*" TERM "\\s*\\.\\s*(?:#.*)?$", 0, 0, NULL);
    parser->escape =
        g_regex_new("\\\\(u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|[tbnrf\"'\\\\])", 0, 0, NULL);
    return parser;
}

static void free_parser(void *data) {
    Parser *parser = data;
    g_regex_unref(parser->statement);
    g_regex_unref(parser->escape);
    for (int i = 0; i < 3; i++)
        g_free(parser->terms[i]);
    g_free(parser);
}

static gboolean unescape(const GMatchInfo *match, GString *result, void *data G_GNUC_UNUSED) {
    g_autofree char *escape = g_match_info_fetch(match, 0);
    if (g_ascii_tolower(escape[1]) == 'u') {
        gunichar code = g_ascii_strtoull(escape + 2, NULL, 16);
        g_string_append_unichar(result, code && g_unichar_validate(code) ? code : 0xFFFD);
    } else {
        g_autofree char *plain = g_strcompress(escape);
        g_string_append(result, plain);
    }
    return FALSE;
}

static Reading next(Table *table, Error *error) {
    Parser *parser = table->parser;
    char *line;
    do {
        Reading reading = table_next_line(table, &line, error);
        if (reading != READ_OK)
            return reading;
    } while (*line == '#');

    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(parser->statement, line, 0, &match))
        return read_bad(error, "this is not an N-Triples statement: three terms and a full stop");
    for (int i = 0; i < 3; i++) {
        g_autofree char *term = g_match_info_fetch(match, i + 1);
        g_free(parser->terms[i]);
        parser->terms[i] =
            g_regex_replace_eval(parser->escape, term, -1, 0, 0, unescape, NULL, NULL);
        parser->cells[i] = (Cell){parser->terms[i], true};
    }
    table->cells = parser->cells;
    return READ_OK;
}

const Format NTRIPLES_FORMAT = {"n-triples", matches, survey, new_parser, free_parser, next};
