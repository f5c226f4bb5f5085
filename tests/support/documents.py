"""Holding the command's JSON documents to the schemas in docs/schemas."""

import functools
import json
from pathlib import Path

import jsonschema
from referencing import Registry, Resource

DOCS = Path(__file__).parents[2] / "docs"


def _closed(schema):
    """The published schemas allow fields that a later version adds. Ours must all be listed.

    A part is closed where it is used, so that one object can be made of several.
    """
    for part in (*schema.get("allOf", ()), *schema.get("$defs", {}).values()):
        part.pop("unevaluatedProperties", None)
    return {"unevaluatedProperties": False} | schema if schema.keys() & {"required", "$ref", "allOf"} else schema


@functools.cache
def validator(name):
    schemas = {path.name: json.loads(path.read_text(), object_hook=_closed) for path in DOCS.glob("schemas/*.json")}
    registry = Registry().with_resources((file, Resource.from_contents(schema)) for file, schema in schemas.items())
    return jsonschema.Draft202012Validator(schemas[f"{name}.json"], registry=registry)


def document(ran, schema=None):
    """What a command printed with `--json`: one line that fits its schema and agrees with the exit code."""
    assert ran.stdout.endswith("}\n") and ran.stdout.count("\n") == 1, ran.stdout
    printed = ran.json
    validator(schema or ("error" if ran.returncode in (5, 6) else printed["command"])).validate(printed)
    assert printed["exitCode"] == ran.returncode
    assert printed["ok"] == (ran.returncode == 0) == ("error" not in printed)
    return printed
