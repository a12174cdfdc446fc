import json
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retrieval.records import MAX_ID_BYTES
from worker.events import fields
from worker.events.answer import Answer, Deletion
from worker.events.decoding import AnswerDecoder, InvalidRecord
from worker.settings.input import InputSettings

CLEAN = {"answer_id": "a1", "product_id": "p1", "question": "Is it red?", "answer": "Yes."}
DECODER = AnswerDecoder(InputSettings())
seeded = settings(
    derandomize=True, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)


def decode(**changes):
    return DECODER.decode(json.dumps(CLEAN | changes).encode(), None)


def refusal(value, key=None, decoder=DECODER):
    with pytest.raises(InvalidRecord) as caught:
        decoder.decode(value, key)
    return caught.value


def test_unknown_fields_are_ignored_and_ids_may_be_numbers():
    assert decode(answer_id=7, product_id=12.0, question_id="007", votes={"up": 1}) == Answer(
        "7", "12", "Is it red?", "Yes.", question_id="007"
    )


@pytest.mark.parametrize(
    "time",
    [
        "2024-03-01",
        "2024-03-01T00:00:00Z",
        "2024-03-01 05:30:00+05:30",
        1709251200,
        1709251200000,
        "1709251200",
    ],
)
def test_each_spelling_of_a_time_is_the_same_instant(time):
    assert decode(answered_at=time).answered_at == datetime(2024, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("field", "value", "code"),
    [
        ("answer", None, "missing_field"),
        ("answer", " <p> </p>", "missing_field"),
        ("product_id", "", "missing_field"),
        ("answer_id", True, "invalid_field"),
        ("answer_id", 1.5, "invalid_field"),
        ("question", ["secret"], "invalid_field"),
        ("asked_at", "01/02/2024", "invalid_field"),
        ("asked_at", "45352", "invalid_field"),  # a spreadsheet's day number
        ("revision", "secret", "invalid_field"),
        ("revision", 2**64, "invalid_field"),
        ("deleted", "secret", "invalid_field"),
        ("thread", [{"text": "secret"}], "invalid_field"),
        ("thread", ["a"] * (fields.MAX_THREAD_ANSWERS + 1), "too_large"),
        ("answer", "secret" * fields.MAX_TEXT_CHARACTERS, "too_large"),
        ("answer_id", "é" * MAX_ID_BYTES, "too_large"),
        ("evidence", ["secret" * 7_000] * 3, "too_large"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_the_field_and_quotes_nothing(field, value, code):
    error = refusal(json.dumps(CLEAN | {field: value}).encode())
    assert error.code == code
    assert str(error).startswith(field)
    assert "secret" not in str(error)


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (b"", "not_json"),
        (b'{"answer": "caf\xe9"}', "not_json"),
        (b'{"answer": "a\x01b"}', "not_json"),
        (b"[1]", "not_an_object"),
        (b"[" * 100_000, "too_deep"),
        (b'{"a":' * 33 + b"1" + b"}" * 33, "too_deep"),
        (b" " * (fields.MAX_RECORD_BYTES + 1), "too_large"),
        (b"\x00\x00\x00\x00\x07\x04a1\x04p1", "binary_format"),  # Avro from a schema registry
        (b"Obj\x01\x04\x16avro.schema", "binary_format"),
        (b"\n\x02a1\x12\x02p1", "binary_format"),  # bare Protobuf
    ],
    ids=lambda value: str(value)[:20],
)
def test_bytes_that_are_no_record_get_a_reason(value, code):
    assert refusal(value).code == code


def test_long_text_and_brackets_within_the_limits_are_kept_whole():
    text = "[{" * (fields.MAX_TEXT_CHARACTERS // 2)
    assert decode(answer=text).answer == text


@pytest.mark.parametrize("prefix", [b"\xef\xbb\xbf", b"\x00\x00\x00\x00\x07"])
def test_a_byte_order_mark_or_a_registry_header_before_json_is_skipped(prefix):
    assert DECODER.decode(prefix + json.dumps(CLEAN).encode(), None) == decode()


def test_html_decodes_like_its_plain_form():
    marked = decode(answer="<p>It&#39;s <b>5&quot;</b>&nbsp;wide</p>", thread=["a &amp; b"])
    assert marked == decode(answer="It's 5\" wide", thread=["a & b"])


def test_deletions_and_tombstones():
    assert DECODER.decode(b'{"answer_id": 5, "deleted": true}', None) == Deletion("5")
    assert DECODER.decode(None, b"5") == Deletion("5")
    assert decode(deleted=False) == decode()
    assert refusal(None, None).code == "missing_field"
    assert refusal(None, b"\xff").code == "invalid_field"


def test_a_shops_own_names_nested_or_flat_map_onto_ours():
    paths = {"answer_id": "id", "answer": "reply.body", "question": "reply.to.text"}
    decoder = AnswerDecoder(InputSettings(answer_fields=paths))
    nested = {
        "id": "a1",
        "product_id": "p1",
        "reply": {"body": "Yes.", "to": {"text": "Is it red?"}},
    }
    flat = {"id": "a1", "product_id": "p1", "reply.body": "Yes.", "reply.to.text": "Is it red?"}
    assert decoder.convert(nested) == decoder.convert(flat) == decode()
    error = refusal(json.dumps(nested | {"reply": 3}).encode(), decoder=decoder)
    assert str(error) == "reply.to.text (question) is missing or empty"


def assert_decoded_or_refused(value, key=None):
    try:
        record = DECODER.decode(value, key)
    except InvalidRecord as error:
        assert len(str(error)) < 300
    else:
        assert msgspec.json.decode(msgspec.json.encode(record), type=type(record)) == record


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
TRICKY = st.sampled_from(
    [10**400, -(10**18), "nan", "inf", "²", "[", "[[1]]", "&#0;", "&#xD800;", "9" * 5000]
) | st.sampled_from(["0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "\ud83d"])
JSON = st.recursive(
    SCALARS | TRICKY,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=5,
)


@seeded
@given(st.none() | st.binary(), st.none() | st.binary())
def test_arbitrary_bytes_are_decoded_or_refused(value, key):
    assert_decoded_or_refused(value, key)


@seeded
@given(st.integers(0, 90), st.integers(0, 3), st.binary(max_size=3))
def test_a_damaged_record_is_decoded_or_refused(start, length, noise):
    raw = json.dumps(CLEAN).encode()
    assert_decoded_or_refused(raw[:start] + noise + raw[start + length :])


@seeded
@given(JSON)
def test_arbitrary_json_in_any_field_is_decoded_or_refused(value):
    assert_decoded_or_refused(json.dumps(value).encode())
    for name in (*Answer.__struct_fields__, "deleted"):
        assert_decoded_or_refused(json.dumps(CLEAN | {name: value}).encode())


@pytest.mark.parametrize("character", ["😀", '"', "\x01x"])
def test_the_largest_answer_leaves_room_in_a_kafka_record_for_the_rest_of_its_verdict(character):
    text = (character * fields.MAX_TEXT_CHARACTERS)[: fields.MAX_TEXT_CHARACTERS]
    ids = dict.fromkeys(["answer_id", "product_id", "question_id"], "\x01" * MAX_ID_BYTES)
    evidence = [text] * (fields.MAX_EVIDENCE_CHARACTERS // len(text))
    answer = DECODER.convert(ids | {"question": text, "answer": text, "evidence": evidence})
    assert len(msgspec.json.encode(answer)) < 850_000
