"""Sends the headset answers through a worker as they are, and checks what comes out.

python -m benchmarks.stream.headsets DATA
"""

from benchmarks.labelled_rows import read_records
from benchmarks.stream.traffic import data_parser, finish
from deploy.local.sandbox import sandbox_on_local_servers
from worker.kafka.publish import file_records


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--profile", default="fast", choices=["fast", "accurate"])
    arguments = parser.parse_args()
    answers, catalog = (arguments.data / f"headsets/{n}.jsonl.gz" for n in ("answers", "catalog"))
    owners = {document["doc_id"]: document["product_id"] for document in read_records(catalog)}

    with sandbox_on_local_servers(profile=arguments.profile) as sandbox:
        rows = list(file_records(answers, sandbox.settings))
        sandbox.amif("init")
        sandbox.amif("index", catalog)
        sandbox.amif("publish", answers, check=False)  # It reports the invalid rows.
        sandbox.start_worker().wait_for()
        sandbox.wait_until_done(3600)
        verdicts, letters = list(sandbox.outputs()), list(sandbox.outputs(dead=True))

    valid = sorted(row.content.answer_id for row in rows if row.content)
    uncited = sum(not verdict["evidence"] for verdict in verdicts)
    foreign = sum(
        owners[sentence["doc_id"]] != verdict["product_id"]
        for verdict in verdicts
        for sentence in verdict["evidence"]
    )
    figures: dict[str, object] = {
        "rows": len(rows),
        "verdicts": len(verdicts),
        "dead letters": len(letters),
        "verdicts that cite nothing": uncited,
        "citations of another product": foreign,
    }
    one_each = sorted(verdict["answer_id"] for verdict in verdicts) == valid
    complete = one_each and len(letters) == len(rows) - len(valid)
    finish(figures, passed=complete and not uncited and not foreign)


if __name__ == "__main__":
    main()
