#include "storage/import/names.h"

#include <string.h>

#define ITEM_NAMES                                                                                 \
    "item itemid iid productid productcode productno productnumber itemcode itemno itemnumber "    \
    "stockcode movieid filmid bookid trackid songid animeid gameid appid articleid contentid "     \
    "videoid postid courseid recipeid newsid businessid listingid jobid objectid "
// These identify an item, but a table that has them often has an id of its own as well.
#define CODE_NAMES "handle urlhandle isbn asin imdbid "
#define SKU_NAMES "sku productsku itemsku lineitemsku variantsku artikelnummer artikelnr "
// These are random text, so never the id of a known user too.
#define VISITOR_NAMES "distinctid userpseudoid anonymousid "
#define BILLING_NAMES "customeremail billingemail emailbilling "
#define KIND_NAMES "kind activity activitytype transactiontype verb "
#define RATING_NAMES "rating ratings stars bookrating userrating starrating overall "
#define QUANTITY_NAMES                                                                             \
    "quantity qty lineitemquantity orderquantity qtyordered units quantityrefund menge anzahl "
#define OUTCOME_NAMES "clicked click isclick label "

// Each name ends with a space, and # stands for a number. A later group counts only where no column
// is in an earlier one.
enum { GROUPS = 3 };
static const char *const USUAL_NAMES[NAME_COUNT][GROUPS] = {
    [FIELD_USER] =
        {"user userid uid customer customerid customerno customernumber "
         "customeruniqueid clientid memberid accountid reviewerid buyerid shopperid "
         "subscriberid personid readerid playerid customeruser customeruserid "
         "kunde kundennummer kundennr ",
         "username userkey visitor visitorid email buyeremail " BILLING_NAMES VISITOR_NAMES,
         "session sessionid usersession "},
    [FIELD_ITEM] = {ITEM_NAMES CODE_NAMES SKU_NAMES "artistid albumid ",
                    "product movie film book artist track song article artikel variantid "},
    [FIELD_TIME] = {"time timestamp ts datetime eventtime eventtimestamp unixtime unixreviewtime "
                    "occurredat ",
                    "date eventdate orderdate invoicedate purchasedate transactiondate ratedat "
                    "purchasedat orderedat createdat created creationtime datecreated tdat "
                    "datum bestelldatum rechnungsdatum "},
    [FIELD_TYPE] = {"event eventtype eventname action actiontype interaction interactiontype "
                    "feedbacktype behavior behaviour behaviortype eventkind ",
                    "type ", KIND_NAMES},
    [FIELD_VALUE] = {"value eventvalue " RATING_NAMES QUANTITY_NAMES,
                     "score weight count plays playcount ", OUTCOME_NAMES},
    [FIELD_ID] = {"eventid interactionid messageid insertid ", "id uuid "},
    [FIELD_STATUS] = {"orderstatus ", "financialstatus ", "status "},
    [FIELD_HEAD] = {"head headid headentity subject subj ", "source src from h s "},
    [FIELD_RELATION] = {"relation relationid relationship predicate rel ",
                        "property type label r p "},
    [FIELD_TAIL] = {"tail tailid tailentity object obj ", "target dst to t o "},
    [NAME_CATALOGUE_ID] = {ITEM_NAMES "id ", CODE_NAMES, SKU_NAMES "product artistid albumid "},
    [NAME_ENTITY] = {"entity entityid uri "},
    [NAME_VISITOR] = {VISITOR_NAMES},
    [NAME_ORDER] = {"orderstatus ordernumber "},
    [NAME_BILLING] = {BILLING_NAMES},
    [NAME_VAGUE_TYPE] = {"type " KIND_NAMES},
    [NAME_RATING] = {RATING_NAMES},
    [NAME_QUANTITY] = {QUANTITY_NAMES},
    [NAME_OUTCOME] = {OUTCOME_NAMES},
    [NAME_UNWANTED] = {"unwanted "},
    [NAME_REFUNDED] = {"refund refunded isrefund isrefunded cancelled canceled iscancelled "
                       "iscanceled "},
    [NAME_RETURNED] = {"return returned isreturn isreturned "},
    [NAME_AMOUNT] = {"amount total linetotal netamount totalamount revenue sales netsales price "},
    [NAME_REQUEST] = {"requestid "},
    [NAME_TITLE] = {"title titel ",
                    "movietitle booktitle producttitle itemtitle productname itemname prodname "
                    "trackname primarytitle posttitle bezeichnung artikelname ",
                    "name product headline displayname "},
    [NAME_IMAGE] = {"image ", "imageurl imagesrc imagelink productimageurl imageurlm images ",
                    "img thumbnail picture photo poster posterurl cover coverurl "},
    [NAME_URL] = {"url ", "link producturl permalink "},
    [NAME_PRICE] = {"price preis ", "variantprice regularprice unitprice "},
    [NAME_DATE] = {"date timestamp added dateadded created createdat datecreated updated updatedat "
                   "modified publishedat publishdate released releasedate launchdate "},
    [NAME_PROSE] = {"description shortdescription body bodyhtml summary overview plot synopsis "
                    "abstract comment notes seotitle seodescription imagealttext beschreibung "},
    [NAME_ALIASES] = {"alias aliases variantid " SKU_NAMES},
    [NAME_PARENT] = {"parent parentsku postparent "},
    [NAME_OPTION] = {"option#name attribute#name "},
    [NAME_HIDDEN] = {"hidden ishidden discontinued archived deleted isdeleted disabled "},
    [NAME_HIDDEN_SINCE] = {"deletedat archivedat discardedat "},
    [NAME_PUBLISHED] = {"published ispublished publishedononlinestore active isactive visible "
                        "enabled status poststatus visibilityincatalog aktiv "},
    [NAME_LIST] = {"tags tag genres genre categories keywords labels topics collections "
                   "actors cast authors directors writers artists colors colours bookshelves "
                   "additionalauthors attribute#values "},
    [NAME_RELATION] =
        {"brand vendor manufacturer publisher author bookauthor director artist type "
         "producttype series brandid categoryid authorid vendorid artistid genreid "
         "albumid departmentid aisleid category subcategory color colour material size "
         "country language hersteller marke kategorie "},
    // A shop's own settings, which say nothing about a product.
    [NAME_BOOKKEEPING] =
        {"variantinventorytracker variantinventorypolicy variantfulfillmentservice "
         "variantweightunit varianttaxcode variantbarcode imageposition costperitem taxstatus "
         "taxclass shippingclass backordersallowed soldindividually "
         "allowcustomerreviews attribute#visible attribute#global attribute#default "
         "authorlf bookshelveswithpositions unnamed# "},
};

const char *const COLUMN_ROLES[AS_COUNT] = {
    [AS_RELATION] = "relation",   [AS_LIST] = "list",       [AS_LABEL] = "label",
    [AS_LABELS] = "labels",       [AS_NUMBER] = "number",   [AS_TIME] = "time",
    [AS_BOOLEAN] = "boolean",     [AS_ALIASES] = "aliases", [AS_HIDDEN] = "hidden",
    [AS_PUBLISHED] = "published", [AS_IGNORED] = "ignore",  [AS_PARENT] = "parent",
};

ColumnRole name_declared_role(const char *name) {
    const char *colon = strrchr(name, ':');
    for (ColumnRole role = AS_RELATION; colon && role < AS_COUNT; role++)
        if (strcmp(colon + 1, COLUMN_ROLES[role]) == 0)
            return role;
    return AS_UNDECIDED;
}

// Lower-case words joined by `joint`, without a declared type.
static char *simplify(const char *name, const char *joint) {
    static const char *const RECBOLE_TYPES[] = {":token", ":token_seq", ":float", ":float_seq",
                                                NULL};
    const char *end = strrchr(name, ':');
    if (!end || (!g_strv_contains(RECBOLE_TYPES, end) && !name_declared_role(name)))
        end = strchr(name, '\0');
    GString *words = g_string_new("");
    bool gap = false;
    for (const char *at = name; at < end; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        bool in_word = g_unichar_isalnum(letter) || g_unichar_ismark(letter);
        if (in_word && gap && words->len > 0)
            g_string_append(words, joint);
        if (in_word)
            g_string_append_unichar(words, g_unichar_tolower(letter));
        gap = !in_word;
    }
    return g_string_free(words, FALSE);
}

static bool fits(const char *simple, const char *usual) {
    for (; *usual != ' '; usual++) {
        size_t length = *usual == '#' ? strspn(simple, "0123456789") : *simple == *usual;
        if (length == 0)
            return false;
        simple += length;
    }
    return *simple == '\0';
}

static int rank_whole(const char *name, Sense sense) {
    g_autofree char *simple = simplify(name, "");
    for (int group = 0; group < GROUPS; group++)
        for (const char *usual = USUAL_NAMES[sense][group]; usual && *usual;
             usual = strchr(usual, ' ') + 1)
            if (fits(simple, usual))
                return GROUPS - group;
    return 0;
}

int name_rank(const char *name, Sense sense) {
    int rank = rank_whole(name, sense);
    // Analytics tools nest their fields, as in properties.product_id.
    const char *dot = strrchr(name, '.');
    bool nested = rank == 0 && dot && sense < FIELD_COUNT && sense != FIELD_TYPE &&
                  sense != FIELD_STATUS && rank_whole(dot + 1, sense) == GROUPS;
    return nested ? 1 : rank;
}

bool names_match(const char *name, const char *other) {
    g_autofree char *simple = simplify(name, "");
    g_autofree char *other_simple = simplify(other, "");
    return *simple && strcmp(simple, other_simple) == 0;
}

char *name_as_attribute(const char *name) {
    return simplify(name, "_");
}

bool text_is_among(const char *text, const char *const *words) {
    for (; *words; words++)
        if ((*text | ' ') == **words && g_ascii_strcasecmp(text, *words) == 0)
            return true;
    return false;
}
