#include "storage/import/roles.h"

#include <string.h>

#include "storage/import/key.h"
#include "storage/import/profile.h"

static bool survey(const Scan *scan, Roles *roles, Profile *profiles, Error *error) {
    g_autoptr(Table) cursor = table_reopen(scan->table, error);
    if (!cursor)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Reading reading;
    for (uint64_t rows = 1; (reading = table_next(cursor, error)) != READ_NOTHING; rows++) {
        if (reading == READ_FAILED || !scan_progress(scan, "surveying", cursor, rows, error))
            return false;
        if (reading == READ_BAD || cell_is_empty(cursor->cells[roles->id->position]) ||
            table_at_totals(cursor))
            continue;
        const Product *product = variants_product(roles->variants, cursor->cells);
        void *key = product ? product->key : text_key(cursor->cells[roles->id->position].text);
        bool is_first = g_hash_table_add(seen, key);
        if (!is_first)
            g_hash_table_insert(
                roles->rows_left, key,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(roles->rows_left, key)) + 1));
        for (size_t i = 0; i < roles->count; i++) {
            const Column *column = roles->columns[i].column;
            if (!cell_is_empty(cursor->cells[column->position]))
                profile_add(&profiles[i], column, cursor->cells[column->position].text, is_first);
        }
    }
    return true;
}

// ---- Roles

static bool is_most(uint64_t cells, const Profile *profile) {
    return 2 * cells > profile->filled;
}

static char find_separator(const char *name, const Profile *profile) {
    if (g_str_has_suffix(name, ":token_seq"))
        return ' ';
    if (profile->with_bar)
        return '|';
    return profile->with_semicolon > profile->with_comma ? ';' : profile->with_comma ? ',' : '\0';
}

static bool is_label_name(const char *name) {
    return name_rank(name, NAME_TITLE) || name_rank(name, NAME_IMAGE) ||
           name_rank(name, NAME_URL) || name_rank(name, NAME_PROSE);
}

// Commas alone make no list, since names and places have them.
static bool holds_lists(const char *name, const Profile *profile) {
    return is_most(profile->bracketed, profile) || g_str_has_suffix(name, ":token_seq") ||
           (!profile_is_unique(profile) ? profile->with_bar > 0
                                        : 5 * profile->with_bar > profile->filled) ||
           5 * profile->with_semicolon > profile->filled;
}

static ColumnRole text_role(const char *name, const Profile *profile, const char **why) {
    g_autofree char *attribute = name_as_attribute(name);
    if (!is_most(profile->describing, profile) || (*attribute && !name_describes(attribute))) {
        *why = "prose, links and codes make no edges";
        return is_most(profile->bracketed, profile) ? AS_LABELS : AS_LABEL;
    }
    if (holds_lists(name, profile))
        return AS_LIST;
    if (profile_is_unique(profile)) {
        *why = "hardly any items share a value";
        return AS_LABEL;
    }
    if (5 * profile->with_comma > profile->filled)
        *why = "commas are kept; the role list would split at them";
    return AS_RELATION;
}

// Why a column is of no use, or NULL.
static const char *reason_to_ignore(const Column *column, const Profile *profile) {
    const char *name = column_name(column);
    bool is_row_number = !*name && column->position == 0 && column->table->layout.has_header;
    bool is_shop_kind = profile->shop_kinds == profile->filled &&
                        (names_match(name, "type") || names_match(name, "product_type"));
    if (profile->filled == 0)
        return "empty";
    if (name_rank(name, NAME_OPTION))
        return "names the next column's attribute";
    if (is_row_number || is_shop_kind || name_rank(name, NAME_BOOKKEEPING) ||
        g_str_has_prefix(name, "Meta: _") || g_str_has_suffix(name, ":float_seq"))
        return "says nothing about the item";
    return NULL;
}

// Under such a name, 1 and 0 or t and f are answers.
static bool is_question(const char *name) {
    return g_regex_match_simple("^(is|has)[ _]|^in[ _]?stock$|\\?$", name, G_REGEX_CASELESS, 0);
}

static ColumnRole find_role(const ItemColumn *item_column, const Profile *profile,
                            const char **why) {
    const char *name = column_name(item_column->column);
    if ((*why = reason_to_ignore(item_column->column, profile)))
        return AS_IGNORED;
    bool all_flags = profile->flags == profile->filled;
    bool most_flags = is_most(profile->some_flags, profile);
    if ((most_flags && name_rank(name, NAME_HIDDEN)) ||
        (is_most(profile->dates, profile) && name_rank(name, NAME_HIDDEN_SINCE)))
        return AS_HIDDEN;
    if (most_flags && name_rank(name, NAME_PUBLISHED))
        return AS_PUBLISHED;
    if (name_rank(name, NAME_ALIASES))
        return AS_ALIASES;
    if (is_label_name(name))
        return is_most(profile->bracketed, profile) && !name_rank(name, NAME_TITLE) ? AS_LABELS
                                                                                    : AS_LABEL;
    if (name_rank(name, NAME_LIST))
        return AS_LIST;
    if (name_rank(name, NAME_RELATION))
        return holds_lists(name, profile) ? AS_LIST : AS_RELATION;
    if (profile->booleans == profile->filled || (all_flags && is_question(name)))
        return AS_BOOLEAN;
    if (is_most(profile->timestamps, profile) && name_rank(name, NAME_DATE))
        return AS_TIME;
    if (is_most(profile->numbers, profile))
        return AS_NUMBER;
    return is_most(profile->dates, profile) ? AS_TIME : text_role(name, profile, why);
}

static bool refuse_choice(const char *choice, Error *error) {
    g_autoptr(GString) valid = g_string_new("");
    for (ColumnRole role = AS_RELATION; role < AS_COUNT; role++)
        g_string_append_printf(valid, "%s%s", valid->len ? ", " : "", COLUMN_ROLES[role]);
    return error_set(error, ERROR_INVALID,
                     "\"%.80s\" is not COLUMN:ROLE or COLUMN:ROLE=ATTRIBUTE; the roles are %s",
                     choice, valid->str);
}

static bool apply_choice(const Scan *scan, Roles *roles, char *choice, Error *error) {
    char *colon = strrchr(choice, ':'), *attribute = colon ? strchr(colon, '=') : NULL;
    if (attribute)
        *attribute++ = '\0';
    ColumnRole role = name_declared_role(choice);
    if (!colon || !role || (attribute && !*attribute))
        return refuse_choice(choice, error);
    *colon = '\0';
    const Column *column = scan_column_called(scan, choice, error);
    if (!column)
        return false;
    if (column == roles->id)
        return error_set(error, ERROR_INVALID, "\"%s\" is the column of item ids", choice);
    ItemColumn *chosen = &roles->columns[column->position - (column > roles->id)];
    chosen->role = role;
    chosen->declared = true;
    if (attribute) {
        g_free(chosen->attribute);
        chosen->attribute = g_strdup(attribute);
    }
    return true;
}

// A header such as "cast:list" gives both the role and the attribute's exact name.
static bool apply_declarations(const Scan *scan, Roles *roles, Error *error) {
    for (ItemColumn *item = roles->columns; item < roles->columns + roles->count; item++) {
        const char *name = column_name(item->column);
        item->role = name_declared_role(name);
        item->declared = item->role != AS_UNDECIDED;
        if (item->declared)
            item->attribute = g_strndup(name, strrchr(name, ':') - name);
    }
    g_auto(GStrv) choices =
        g_strsplit(scan->options->columns ? scan->options->columns : "", ",", -1);
    for (char **choice = choices; *choice; choice++)
        if (!apply_choice(scan, roles, g_strstrip(*choice), error))
            return error_prefix(error, "columns: ");
    return true;
}

// ---- Attribute names

static bool makes_attribute(ColumnRole role) {
    return role < AS_ALIASES;
}

bool roles_have_attribute(const Roles *roles, const char *attribute) {
    for (size_t i = 0; i < roles->count; i++)
        if (g_strcmp0(roles->columns[i].attribute, attribute) == 0)
            return true;
    return false;
}

// Replies, explanations and browsers look for a title, an image and a URL under these names.
static void give_standard_name(Roles *roles, Sense sense, ColumnRole role, const char *attribute) {
    ItemColumn *best = NULL;
    int best_rank = 0;
    for (ItemColumn *item = roles->columns; item < roles->columns + roles->count; item++) {
        const char *name = column_name(item->column);
        // Without a header, the first label is the likeliest title.
        int rank = !*name && sense == NAME_TITLE ? !item->column->table->layout.has_header
                                                 : name_rank(name, sense);
        if (!item->attribute && item->role == role && rank > best_rank) {
            best = item;
            best_rank = rank;
        }
    }
    if (best && !roles_have_attribute(roles, attribute))
        best->attribute = g_strdup(attribute);
}

static void name_attributes(const Scan *scan, Roles *roles) {
    give_standard_name(roles, NAME_TITLE, AS_LABEL, "title");
    give_standard_name(roles, NAME_IMAGE, AS_LABEL, "image");
    give_standard_name(roles, NAME_URL, AS_LABEL, "url");
    give_standard_name(roles, NAME_PRICE, AS_NUMBER, "price");
    // Keys of JSON are what a program will ask for, so they stay as they are.
    bool exact = strcmp(scan->table->layout.format_name, "json") == 0;
    for (ItemColumn *item = roles->columns; item < roles->columns + roles->count; item++) {
        if (!makes_attribute(item->role))
            g_clear_pointer(&item->attribute, g_free);
        if (item->attribute || !makes_attribute(item->role))
            continue;
        const char *name = column_name(item->column);
        g_autofree char *plain = exact ? g_strdup(name) : name_as_attribute(name);
        item->attribute =
            *plain && !roles_have_attribute(roles, plain)
                ? g_strdup(plain)
                : g_strdup_printf("%s_%zu", *plain ? plain : "column", item->column->position + 1);
    }
}

static void settle(Scan *scan, Roles *roles, const Profile *profiles) {
    for (size_t i = 0; i < roles->count; i++) {
        ItemColumn *item = &roles->columns[i];
        const char *why = NULL;
        if (item->role == AS_UNDECIDED)
            item->role = find_role(item, &profiles[i], &why);
        // One row of a shop's export has one SKU, whatever marks are in it.
        const char *name = column_name(item->column);
        bool is_one_id = item->role == AS_PARENT || (item->role == AS_ALIASES && !item->declared &&
                                                     !names_match(name, "aliases"));
        if (!is_one_id)
            item->separator = find_separator(name, &profiles[i]);
        scan_claim(scan, item->column, COLUMN_ROLES[item->role]);
        if (why)
            scan_describe(scan, item->column, "note", why);
    }
    name_attributes(scan, roles);
    for (ItemColumn *item = roles->columns; item < roles->columns + roles->count; item++) {
        const ItemColumn *before = item == roles->columns ? NULL : item - 1;
        if (before && !before->declared && !item->declared && item->attribute &&
            name_rank(column_name(before->column), NAME_OPTION))
            item->named_by = before->column;
        else if (item->attribute)
            scan_describe(scan, item->column, "attribute", item->attribute);
    }
}

// ---- The kind of file

// A column called "parent" makes variants only beside SKUs. Elsewhere it is a hierarchy.
static bool find_variants(const Scan *scan, Roles *roles, Error *error) {
    g_autoptr(GPtrArray) skus = g_ptr_array_new();
    ItemColumn *declared = NULL, *usual = NULL;
    for (ItemColumn *item = roles->columns; item < roles->columns + roles->count; item++) {
        const char *name = column_name(item->column);
        if (item->declared ? item->role == AS_ALIASES : name_rank(name, NAME_ALIASES))
            g_ptr_array_add(skus, item->column);
        if (item->role == AS_PARENT && declared)
            return error_set(error, ERROR_INVALID, "only one column can have the role parent");
        if (item->role == AS_PARENT)
            declared = item;
        else if (!usual && !item->declared && name_rank(name, NAME_PARENT))
            usual = item;
    }
    bool has_skus = skus->len > 0 || name_rank(column_name(roles->id), NAME_ALIASES);
    ItemColumn *parent = declared ? declared : has_skus ? usual : NULL;
    if (!parent)
        return true;
    parent->role = AS_PARENT;
    g_ptr_array_add(skus, NULL);
    roles->variants =
        variants_find(scan, roles->id, parent->column, (const Column **)skus->pdata, error);
    return roles->variants != NULL;
}

// Taken for items, a file of events would put its users into the graph, where reasons show them
// and erasure does not reach.
static bool refuse_events(const Roles *roles, Error *error) {
    if (g_hash_table_size(roles->rows_left) == 0 || roles->variants)
        return true;
    for (const ItemColumn *item = roles->columns; item < roles->columns + roles->count; item++)
        if (!item->declared && name_rank(column_name(item->column), FIELD_USER) > 1)
            return error_set(error, ERROR_INVALID,
                             "items repeat and \"%s\" names users, so this looks like a file of "
                             "events. Import it as events, or pass columns=%zu:ignore",
                             column_name(item->column), item->column->position + 1);
    return true;
}

bool roles_decide(Scan *scan, Roles *roles, Error *error) {
    Column *fields[FIELD_COUNT] = {0};
    if (!scan_find_fields(scan, (RowField[]){FIELD_ITEM}, 1, 1, fields, error))
        return false;
    roles->id = fields[FIELD_ITEM];
    roles->rows_left = g_hash_table_new(NULL, NULL);
    roles->columns = g_new0(ItemColumn, scan->table->n_columns);
    for (size_t i = 0; i < scan->table->n_columns; i++)
        if (i != roles->id->position)
            roles->columns[roles->count++].column = &scan->columns[i];
    if (!apply_declarations(scan, roles, error) || !find_variants(scan, roles, error))
        return false;

    g_autofree Profile *profiles = g_new0(Profile, scan->table->n_columns);
    bool surveyed =
        roles->count == 0 || (survey(scan, roles, profiles, error) && refuse_events(roles, error));
    if (surveyed)
        settle(scan, roles, profiles);
    for (size_t i = 0; i < roles->count; i++)
        profile_clear(&profiles[i]);
    return surveyed;
}

void roles_clear(Roles *roles) {
    for (size_t i = 0; i < roles->count; i++)
        g_free(roles->columns[i].attribute);
    g_free(roles->columns);
    g_clear_pointer(&roles->variants, variants_free);
    g_clear_pointer(&roles->rows_left, g_hash_table_unref);
}
