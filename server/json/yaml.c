#include "server/json/yaml.h"

#include <string.h>
#include <yaml.h>

static json_t *convert(yaml_document_t *document, const yaml_node_t *node) {
    if (node->type == YAML_SCALAR_NODE) {
        const char *text = (const char *)node->data.scalar.value;
        json_t *typed = node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE
                            ? json_loads(text, JSON_DECODE_ANY, NULL)
                            : NULL;
        return typed ? typed : json_string(text);
    }
    if (node->type == YAML_SEQUENCE_NODE) {
        json_t *array = json_array();
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             item < node->data.sequence.items.top; item++)
            json_array_append_new(array,
                                  convert(document, yaml_document_get_node(document, *item)));
        return array;
    }
    json_t *object = json_object();
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        json_object_set_new(object, (const char *)key->data.scalar.value,
                            convert(document, yaml_document_get_node(document, pair->value)));
    }
    return object;
}

json_t *json_from_yaml(const char *text) {
    yaml_parser_t parser;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, strlen(text));
    yaml_document_t document;
    json_t *json = NULL;
    if (yaml_parser_load(&parser, &document)) {
        json = convert(&document, yaml_document_get_root_node(&document));
        yaml_document_delete(&document);
    }
    yaml_parser_delete(&parser);
    return json;
}
