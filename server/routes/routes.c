#include "server/routes/routes.h"

extern const Route QUERY_ROUTES[], EVENT_ROUTES[], STATUS_ROUTES[], TOKEN_ROUTES[],
    CATALOGUE_ROUTES[], USER_ROUTES[], JOB_ROUTES[], MODEL_ROUTES[], IMPORT_ROUTES[],
    EXPORT_ROUTES[], BACKUP_ROUTES[], EVALUATE_ROUTES[], PAGE_ROUTES[];

// Requests are matched in this order, so the busiest come first.
static const Route *const GROUPS[] = {
    QUERY_ROUTES,  EVENT_ROUTES,    STATUS_ROUTES, TOKEN_ROUTES,  CATALOGUE_ROUTES,
    USER_ROUTES,   JOB_ROUTES,      MODEL_ROUTES,  IMPORT_ROUTES, EXPORT_ROUTES,
    BACKUP_ROUTES, EVALUATE_ROUTES, PAGE_ROUTES,
};

const Route **routes_list(void) {
    GPtrArray *routes = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(GROUPS); i++)
        for (const Route *route = GROUPS[i]; route->path; route++)
            g_ptr_array_add(routes, (void *)route);
    g_ptr_array_add(routes, NULL);
    return (const Route **)g_ptr_array_free(routes, false);
}
