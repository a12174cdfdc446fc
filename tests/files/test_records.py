import gzip
import json
from datetime import UTC, datetime

import pyarrow
import pyarrow.parquet
import pytest

from retrieval.records import Document, DocumentDeletion
from worker.errors import UserError
from worker.events.answer import Answer, Deletion
from worker.files.records import read_answers, read_catalog
from worker.files.rows import BadRowReport
from worker.settings.input import InputSettings

MARCH = datetime(2024, 3, 1, tzinfo=UTC)
EXPECTED = [
    Answer("007", "0042", "How wide; how tall?", 'It is 5" wide,\nI think', answered_at=MARCH),
    Answer("008", "0042", "Café safe?", "NA"),
]
ROWS = [
    {name: getattr(a, name) for name in ("answer_id", "product_id", "question", "answer")}
    | {"answered_at": a.answered_at and "2024-03-01"}
    for a in EXPECTED
]
HEADER = "answer_id,product_id,question,answer\n"
CSV = (
    "answer_id,product_id,question,answer,answered_at\n"
    '007,0042,How wide; how tall?,"It is 5"" wide,\nI think",2024-03-01\n'
    "008,0042,Café safe?,NA,\n"
)
EXCEL = (
    "\ufeffsep=;\r\nAnswers, March;;;;\r\n;;;;\r\n"
    "Answer ID;PRODUCT_ID; Question;Answer;answeredAt;\r\n"
    '007;0042;"How wide; how tall?";"It is 5"" wide,\r\nI think";2024-03-01;\r\n;;;;\r\n\r\n'
    "008;0042;Café safe?;NA\r\n"
)
FILES = {
    "a.jsonl": "".join(json.dumps(row) + "\n" for row in ROWS),
    "windows.jsonl": "\ufeff" + "\r\n \r\n".join(json.dumps(row) for row in ROWS),
    "a.json": json.dumps(ROWS, indent=2),
    "no-suffix": json.dumps(ROWS),
    "a.csv": CSV,
    "a.tsv": CSV.replace(",", "\t").replace("wide\t", "wide,"),
    "excel.CSV": EXCEL,
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, reader=read_answers, **settings):
        path, bad = tmp_path / name, []
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        records = list(reader(path, InputSettings(**settings), bad.append))
        return [r[1] if isinstance(r, tuple) else r for r in records], bad

    return read


@pytest.mark.parametrize("name", FILES)
def test_every_text_format_gives_the_same_answers_gzipped_or_not(read, name):
    assert read(name, FILES[name]) == (EXPECTED, [])
    assert read(f"{name}.gz", gzip.compress(FILES[name].encode())) == (EXPECTED, [])


def test_parquet_gives_the_same_answers_gzipped_or_not(read):
    rows = [row | {"answered_at": a.answered_at} for row, a in zip(ROWS, EXPECTED, strict=True)]
    sink = pyarrow.BufferOutputStream()
    table = pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table.rename_columns([n.upper() for n in table.column_names]), sink)
    content = sink.getvalue().to_pybytes()
    assert read("a.parquet", content) == (EXPECTED, [])
    assert read("a.parquet.gz", gzip.compress(content)) == (EXPECTED, [])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_when_named(read, encoding):
    assert read("a.csv", CSV.encode(encoding), file_encoding=encoding) == (EXPECTED, [])


def test_bad_table_rows_are_reported_by_line_and_the_rest_are_read(read):
    lines = [
        b'a1,p,q,"two\nlines"',
        b"a2,p,q,",
        b"a3,p,q,yes, it does",
        b"1.23457E+12,p,q,yes",
        b"a5,p,q,caf\xe9",
        b'a6,p,q,"never closed',
        b"a7,p,q,yes",
    ]
    answers, bad = read("a.csv", HEADER.encode() + b"\n".join(lines))
    assert [answer.answer_id for answer in answers] == ["a1", "a7"]
    causes = ["answer is missing", "more cells", "rounded", "AMIF_FILE_ENCODING", "not closed"]
    assert [row.line for row in bad] == [4, 5, 6, 7, 8]
    assert all(cause in row.reason for cause, row in zip(causes, bad, strict=True))
    assert bad[3].raw == b"a5,p,q,caf\xe9\n"


def test_bad_json_rows_are_reported_by_line_and_the_rest_are_read(read):
    first, second = map(json.dumps, ROWS)
    answers, bad = read("a.jsonl", f"[1]\n{first}\n\n{{oops\n{second}")
    assert (answers, [row.line for row in bad]) == (EXPECTED, [1, 4])
    answers, bad = read("a.json", f"[\n{first},\n7,\n{{\n}},\n{{}},\n{second}]")
    assert (answers, [row.line for row in bad]) == (EXPECTED, [3, 4, 6])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,sku,q,a\n1,2,3,4\n", "no header row.*AMIF_ANSWER_FIELDS"),
        ("a.csv", "answer_id,question,answer\n1,2,3\n", "no column product_id"),
        ("a.csv", HEADER.strip() + ",Answer\n", "answer twice"),
        ("a.csv", CSV.encode("utf-16"), "AMIF_FILE_ENCODING"),
        ("a.json", '[\n{"a": 1},\n{"a" 2}]', "line 3: the JSON array is broken"),
        ("a.json", json.dumps({"rows": ROWS}, indent=1), "indented JSON object"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-12], "cut short"),
        ("a.parquet", b"PAR1 and nothing more", "Parquet"),
        ("a.xlsx", b"PK\x03\x04", "save it as CSV"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_file_that_cannot_be_read_says_why(read, name, content, cause):
    with pytest.raises(UserError, match=cause):
        read(name, content)


def test_a_missing_file_is_the_users_error(tmp_path):
    with pytest.raises(UserError, match="No such file"):
        list(read_answers(tmp_path / "none.csv", InputSettings(), print))


def test_table_cells_hold_lists_and_deletions(read):
    table = HEADER.strip() + ',thread,deleted\na1,p,q,a,"[""x"", ""y""]",FALSE\na2,,,,,TRUE\n'
    answer = Answer("a1", "p", "q", "a", thread=("x", "y"))
    assert read("a.csv", table) == ([answer, Deletion("a2")], [])


def test_a_review_export_becomes_a_catalogue_by_settings_alone(read):
    table = "Review ID,SKU,Body,Removed\nr1,01,Fits <b>well</b>,\nr2,,,yes\n"
    paths = {"doc_id": "review_id", "product_id": "sku", "text": "body", "deleted": "removed"}
    documents, bad = read("r.csv", table, read_catalog, catalog_fields=paths, catalog_kind="review")
    assert documents == [Document("r1", "01", "review", "Fits well"), DocumentDeletion("r2")]
    assert not bad


def test_one_id_for_two_products_is_reported_unless_it_was_deleted_between(read):
    table = "doc_id,product_id,kind,text,deleted\n1,p,title,A\n1,q,title,B\n1,,,,1\n1,q,title,C\n"
    changes, bad = read("c.csv", table, read_catalog)
    assert changes[-1] == Document("1", "q", "title", "C")
    assert [row.line for row in bad] == [3]
    assert "another product" in bad[0].reason


def test_bad_rows_are_printed_and_fail_the_command_at_its_end(tmp_path, capsys):
    path = tmp_path / "c.csv"
    path.write_text("doc_id,product_id,kind,text\n1,p,Title,Stool\n2,p,poem,Oh stool\n")
    report = BadRowReport(path)
    assert len(list(read_catalog(path, InputSettings(), report))) == 1
    assert f"{path}: line 3: kind must be one of title" in capsys.readouterr().err
    with pytest.raises(UserError, match="1 bad row"):
        report.raise_if_any()
