"""`make demo`: the sample answers through real servers and a real worker."""

import sys
from pathlib import Path

from deploy.local.downloads import ServerError
from deploy.local.sandbox import sandbox_on_local_servers
from worker.cli.console import show_output
from worker.kafka.reading import read_topic

EXAMPLES = Path(__file__).parents[2] / "examples"


def demo() -> None:
    print("Starting Kafka, OpenSearch and Redis, unless `make up` has", flush=True)
    # One partition keeps the verdicts in the order of the file.
    with sandbox_on_local_servers(topic_partitions="1") as sandbox:
        for command in (["init"], ["index", "catalog.jsonl"], ["publish", "answers.jsonl"]):
            name, files = command[0], command[1:]
            print("$ amif", name, *(f"examples/{file}" for file in files), flush=True)
            print(sandbox.amif(name, *(EXAMPLES / file for file in files)).stdout, flush=True)
        print("$ amif worker    (the first start downloads the pretrained parts)\n", flush=True)
        worker = sandbox.start_worker()
        worker.wait_for()
        sandbox.wait_until_done()
        worker.terminate()
        worker.wait()
        print("$ amif tail")
        for record in read_topic(sandbox.settings, sandbox.settings.verdicts_topic):
            show_output(record.value or b"")


if __name__ == "__main__":
    try:
        demo()
    except ServerError as error:
        sys.exit(f"error: {error}")
