"""`promises-N.txt` is what schema version N promised. Breaking one needs a new version."""

import json
from pathlib import Path

import jsonschema
import pytest

from worker.events.contract import documents, schema
from worker.events.verdict import SCHEMA_VERSION

ROOT = Path(__file__).parents[2]
PROMISES = Path(__file__).with_name(f"promises-{SCHEMA_VERSION}.txt")


def shapes(node, path, required=True):
    """Each field's path, whether it is required, and the types or values it may have."""
    options, allowed = node.get("anyOf", [node]), set()
    for option in options:
        types = option.get("type", [])
        allowed.update(map(json.dumps, option.get("enum", [])))
        for name in [types] if isinstance(types, str) else types:
            allowed.add(name + option.get("format", "") + option.get("contentEncoding", ""))
        for name, child in option.get("properties", {}).items():
            yield from shapes(child, f"{path}.{name}", name in option["required"])
        for part in {"items", "additionalProperties", "propertyNames"} & set(option):
            yield from shapes(option[part], f"{path}.{part}", required=False)
    yield path, (required, allowed)


def promised():
    lines = (line.split() for line in PROMISES.read_text().splitlines())
    return {path: (need == "required", set(allowed)) for path, need, *allowed in lines}


def breaks(name, current):
    """Producers may go on sending what they sent, and consumers get nothing they did not expect."""
    before = {path: shape for path, shape in promised().items() if path.split(".")[0] == name}
    now, broken = dict(shapes(current, name)), set()
    for path in before.keys() | now.keys():
        was_required, was = before.get(path, (False, set()))
        required, allowed = now.get(path, (False, set()))
        if name in ("answer", "deletion") and (required > was_required or was - allowed):
            broken.add(path)
        if name != "answer" and was and (required < was_required or not allowed or allowed - was):
            broken.add(path)
    return broken


@pytest.mark.parametrize("name", ["answer", "deletion", "verdict", "dead-letter"])
def test_no_promise_of_this_schema_version_is_broken(name):
    jsonschema.Draft202012Validator.check_schema(schema(name))
    assert name in promised()
    assert not breaks(name, schema(name))


def test_breaking_changes_are_told_from_harmless_ones():
    verdict, answer = schema("verdict"), schema("answer")
    verdict["properties"] |= {"new": {"type": "string"}, "model": {"type": ["string", "null"]}}
    verdict["properties"]["action"]["enum"].append("hide")
    del verdict["properties"]["evidence"]["items"]["properties"]["weight"]
    assert breaks("verdict", verdict) == {
        "verdict.model",
        "verdict.action",
        "verdict.evidence.items.weight",
    }
    answer["properties"] |= {name: {"type": "string"} for name in ("new", "needed", "product_id")}
    answer["required"].append("needed")
    assert breaks("answer", answer) == {"answer.needed", "answer.product_id"}


def test_the_published_files_are_current():
    published = {p.name: json.loads(p.read_text()) for p in (ROOT / "docs/contract").iterdir()}
    assert published == documents(), "run `python -m worker.events.contract docs/contract`"


def test_the_sample_answers_fit_the_schema():
    for line in (ROOT / "examples/answers.jsonl").read_text().splitlines():
        jsonschema.validate(json.loads(line), schema("answer"))


if __name__ == "__main__":  # records the promises of a new version, or of added fields
    PROMISES.write_text(
        "".join(
            f"{path} {'required' if required else 'optional'} {' '.join(sorted(allowed))}\n"
            for name in ("answer", "deletion", "verdict", "dead-letter")
            for path, (required, allowed) in sorted(shapes(schema(name), name))
        )
    )
