#include "storage/export/data.h"

#include "storage/export/sheet.h"
#include "storage/import/names.h"

static bool end_row(Sheet *sheet, Error *error) {
    sheet_end_row(sheet);
    return !sheet_is_full(sheet) || sheet_flush(sheet, error);
}

static const char *flag_word(bool flag) {
    return flag ? "true" : "false";
}

static bool write_events(const View *view, Sheet *sheet, Error *error) {
    sheet_word(sheet, "user,item,time,type,value,id,request_id,unwanted");
    sheet_end_row(sheet);
    for (Id user = 0; user < view_user_limit(view); user++) {
        const char *name = view_user_name(view, user);
        size_t count = name ? view_event_count(view, user) : 0;
        for (size_t i = 0; i < count; i++) {
            StoredEvent event = view_event(view, user, i);
            sheet_text(sheet, name);
            sheet_text(sheet, view_node_name(view, event.item));
            sheet_time(sheet, event.time);
            sheet_text(sheet, event.type);
            sheet_number(sheet, event.value);
            sheet_text(sheet, event.id);
            sheet_text(sheet, event.request_id);
            sheet_word(sheet, event.verdict == VERDICT_NONE
                                  ? NULL
                                  : flag_word(event.verdict == VERDICT_UNWANTED));
            if (!end_row(sheet, error))
                return false;
        }
    }
    return true;
}

static bool write_triples(const View *view, Sheet *sheet, Error *error) {
    sheet_word(sheet, "head,relation,tail");
    sheet_end_row(sheet);
    for (Id head = 0; head < view_node_limit(view); head++) {
        const Edge *edges;
        for (size_t run = 0, count; (count = view_fact_run(view, head, run, &edges)) > 0; run++)
            for (size_t i = 0; i < count; i++) {
                sheet_text(sheet, view_node_name(view, head));
                sheet_text(sheet, view_relation_name(view, edges[i].relation));
                sheet_text(sheet, view_node_name(view, edges[i].node));
                if (!end_row(sheet, error))
                    return false;
            }
    }
    return true;
}

// ---- Items. Each column's header declares its role, so an import has nothing to guess. An
// attribute that is a number on some items and text on others gets a column for each.

static ColumnRole role_of(const Attribute *attribute) {
    switch (attribute->value.kind) {
    case VALUE_TEXT:
        return attribute->describes ? AS_RELATION : AS_LABEL;
    case VALUE_LIST:
        return attribute->describes ? AS_LIST : AS_LABELS;
    case VALUE_NUMBER:
        return AS_NUMBER;
    case VALUE_TIME:
        return AS_TIME;
    default:
        return AS_BOOLEAN;
    }
}

static size_t slot_of(const Attribute *attribute) {
    return (size_t)attribute->name * AS_COUNT + role_of(attribute);
}

// Fills in, by slot, the number from 1 of each attribute's column. Returns how many there are.
static size_t write_item_header(const View *view, Sheet *sheet, uint32_t *column_of) {
    uint32_t n_columns = 0;
    sheet_word(sheet, "item,hidden:hidden,aliases:aliases");
    for (Id node = 0; node < view_node_limit(view); node++) {
        const Item *item = view_item(view, node);
        for (size_t i = 0; item && i < item->n_attributes; i++) {
            const Attribute *attribute = &item->attributes[i];
            if (column_of[slot_of(attribute)])
                continue;
            column_of[slot_of(attribute)] = ++n_columns;
            g_autofree char *name = g_strconcat(view_relation_name(view, attribute->name), ":",
                                                COLUMN_ROLES[role_of(attribute)], NULL);
            sheet_text(sheet, name);
        }
    }
    sheet_end_row(sheet);
    return n_columns;
}

static void write_value(Sheet *sheet, const Value *value) {
    if (!value)
        sheet_word(sheet, NULL);
    else if (value->kind == VALUE_TEXT)
        sheet_text(sheet, value->text);
    else if (value->kind == VALUE_LIST)
        sheet_list(sheet, value->list);
    else if (value->kind == VALUE_NUMBER)
        sheet_number(sheet, value->number);
    else if (value->kind == VALUE_TIME)
        sheet_time(sheet, value->time);
    else
        sheet_word(sheet, flag_word(value->boolean));
}

static void write_aliases(const View *view, Sheet *sheet, const Item *item) {
    g_autofree const char **names = g_new0(const char *, item->n_aliases + 1);
    for (size_t i = 0; i < item->n_aliases; i++)
        names[i] = view_node_name(view, item->aliases[i]);
    write_value(sheet, item->n_aliases ? &(Value){.kind = VALUE_LIST, .list = names} : NULL);
}

static bool write_items(const View *view, Sheet *sheet, Error *error) {
    g_autofree uint32_t *column_of =
        g_new0(uint32_t, (size_t)view_relation_limit(view) * AS_COUNT + 1);
    size_t n_columns = write_item_header(view, sheet, column_of);
    g_autofree const Value **values = g_new0(const Value *, n_columns + 1);
    for (Id node = 0; node < view_node_limit(view); node++) {
        const Item *item = view_item(view, node);
        if (!item)
            continue;
        sheet_text(sheet, view_node_name(view, node));
        sheet_word(sheet, flag_word(item->hidden));
        write_aliases(view, sheet, item);
        for (size_t i = 0; i < item->n_attributes; i++)
            values[column_of[slot_of(&item->attributes[i])]] = &item->attributes[i].value;
        for (size_t column = 1; column <= n_columns; column++)
            write_value(sheet, g_steal_pointer(&values[column]));
        if (!end_row(sheet, error))
            return false;
    }
    return true;
}

bool export_data(Live *live, ImportKind kind, FILE *out, Error *error) {
    typedef bool (*Writer)(const View *view, Sheet *sheet, Error *error);
    static const Writer WRITERS[] = {[IMPORT_EVENTS] = write_events,
                                     [IMPORT_ITEMS] = write_items,
                                     [IMPORT_TRIPLES] = write_triples};
    g_autoptr(Hold) hold = live_hold(live);
    g_auto(Sheet) sheet = sheet_new(out);
    return WRITERS[kind](hold_view(hold), &sheet, error) && sheet_flush(&sheet, error);
}
