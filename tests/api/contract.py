"""Holds each exchange with the server against openapi.yaml."""

import functools
import json
from pathlib import Path

import jsonschema
import yaml

ROOT = Path(__file__).resolve().parents[2]
SPEC = yaml.load((ROOT / "openapi.yaml").read_bytes(), Loader=yaml.CSafeLoader)

# Long arrays are uniform, and checking all of one would cost more than the request itself.
CHECKED_ELEMENTS = 25


def resolve(node):
    """Follows a $ref, if the node is one."""
    while "$ref" in node:
        node = functools.reduce(dict.get, node["$ref"].split("/")[1:], SPEC)
    return node


def strict(schema):
    """An OpenAPI schema as JSON Schema that refuses fields which it does not name."""
    schema = dict(resolve(schema))
    if "properties" in schema:
        schema["properties"] = {name: strict(part) for name, part in schema["properties"].items()}
        schema.setdefault("additionalProperties", False)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = strict(schema[key])
    for key in ("oneOf", "anyOf"):
        if key in schema:
            schema[key] = [strict(part) for part in schema[key]]
    if schema.pop("nullable", False):
        return {"anyOf": [{"type": "null"}, schema]}
    return schema


def shortened(value):
    if isinstance(value, list):
        return [shortened(element) for element in value[:CHECKED_ELEMENTS]]
    if isinstance(value, dict):
        return {name: shortened(part) for name, part in value.items()}
    return value


_validators = {}


def check_value(value, schema, what):
    if id(schema) not in _validators:
        _validators[id(schema)] = jsonschema.Draft4Validator(strict(schema))
    error = jsonschema.exceptions.best_match(_validators[id(schema)].iter_errors(shortened(value)))
    assert not error, f"{what} departs from openapi.yaml at {error.json_path}: {error.message:.400}"


def find_operation(method, path):
    """The operation that describes a request, or None. A fixed segment beats a template."""
    segments = path.split("/")
    for template in sorted(SPEC["paths"], key=lambda template: template.count("{")):
        wanted = template.split("/")
        if len(wanted) == len(segments) and all(
                part == given or part.startswith("{") for part, given in zip(wanted, segments)):
            if method.lower() in SPEC["paths"][template]:
                return SPEC["paths"][template][method.lower()]
    return None


def check_accepted_request(what, operation, query, body):
    """Whatever the server takes must be in the reference."""
    named = {resolve(parameter)["name"] for parameter in operation.get("parameters", ())}
    assert set(query) <= named, f"openapi.yaml lacks {set(query) - named} of {what}"
    content = resolve(operation.get("requestBody", {})).get("content", {})
    if isinstance(body, (dict, list)) and "application/json" in content:
        check_value(body, content["application/json"]["schema"], f"the request {what}")


def check_exchange(method, path, query, body, reply):
    what = f"{method} {path:.100}"
    operation = find_operation(method, path)
    if reply.status >= 400:
        response = SPEC["components"]["responses"]["Problem"]
    elif operation:
        assert str(reply.status) in operation["responses"], \
            f"openapi.yaml lacks status {reply.status} of {what}"
        response = resolve(operation["responses"][str(reply.status)])
        check_accepted_request(what, operation, query, body)
    else:
        # Preflights and the console's files are no part of the API.
        assert method in ("OPTIONS", "HEAD") or "json" not in reply.media_type, \
            f"openapi.yaml lacks {what}"
        return
    if method == "HEAD":
        return
    if "content" not in response:
        assert not reply.data, f"openapi.yaml gives {what} no body"
        return
    assert reply.media_type in response["content"], \
        f"openapi.yaml lacks {reply.media_type!r} for status {reply.status} of {what}"
    if reply.media_type.endswith(("/json", "+json")):
        check_value(json.loads(reply.data), response["content"][reply.media_type]["schema"],
                    f"the reply to {what}")
