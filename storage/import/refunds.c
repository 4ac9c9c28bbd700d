#include "storage/import/refunds.h"

#include <string.h>

static bool says_undone(const Refunds *refunds, const char *text) {
    static const char *const REFUNDS[] = {"refund",      "refunded",     "cancelled",
                                          "canceled",    "cancellation", "chargeback",
                                          "credit note", "voided",       NULL};
    static const char *const RETURNS[] = {"return", "returned", NULL};
    return text_is_among(text, REFUNDS) || (refunds->are_sales && text_is_among(text, RETURNS));
}

bool refunds_is_void_status(const Refunds *refunds, const char *status) {
    if (g_str_has_prefix(status, "wc-"))
        status += strlen("wc-");
    return says_undone(refunds, status) || g_ascii_strcasecmp(status, "failed") == 0;
}

Refunds refunds_watch(const Scan *scan, bool are_sales) {
    Refunds refunds = {.are_sales = are_sales, .signs = g_new(Sign, scan->table->n_columns)};
    if (g_strcmp0(scan->options->fields[FIELD_STATUS], "none") == 0)
        return refunds;
    for (size_t i = 0; i < scan->table->n_columns; i++) {
        const char *name = table_name(scan->table, i);
        if (scan_is_claimed(scan, &scan->columns[i]) || name_rank(name, NAME_TITLE) ||
            name_rank(name, NAME_PROSE))
            continue;
        refunds.signs[refunds.count++] =
            (Sign){.column = &scan->columns[i],
                   .is_flag = name_rank(name, NAME_REFUNDED) ||
                              (are_sales && name_rank(name, NAME_RETURNED)),
                   .is_amount = name_rank(name, NAME_AMOUNT)};
    }
    return refunds;
}

Sign *refunds_find_sign(const Refunds *refunds) {
    for (Sign *sign = refunds->signs; sign < refunds->signs + refunds->count; sign++) {
        const char *text = column_cell(sign->column).text;
        bool yes;
        if (says_undone(refunds, text) || (sign->is_flag && text_as_flag(text, &yes) && yes) ||
            (sign->is_amount && *text == '-' && strpbrk(text, "123456789")))
            return sign;
    }
    return NULL;
}

Reading refunds_skip(Scan *scan, Sign *sign) {
    if (!sign->reported)
        scan_warn(scan,
                  "column %zu marks refunds or returns, and those rows are skipped; "
                  "status=none keeps them",
                  sign->column->position + 1);
    sign->reported = true;
    return scan_skip(scan, "refund, return or cancellation");
}
