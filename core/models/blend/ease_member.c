// `ease` as a member. With times, it is read once more for the latest likes alone.
#include "core/models/blend/member.h"
#include "core/models/ease.h"

static bool fit(const Material *material, Arrays *arrays, Error *error) {
    g_auto(SparseMatrix) links = {0};
    if (!ease_links(material->lesson, material->data, material->facts, &links, error))
        return false;
    links_store(&links, EASE_MEMBER.name, arrays);
    return true;
}

const Member EASE_MEMBER = {
    .name = "ease",
    .essential = true,
    .needs_likes = true,
    .fit = fit,
    .uses = {{WHOLE_HISTORY, 1, false}, {LATEST_LIKES, 0.5F, true}},
    .gain = 100,
};
