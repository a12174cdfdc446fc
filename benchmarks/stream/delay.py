"""The delay of live answers, from sending to reading the verdict, beside a back-fill.

python -m benchmarks.stream.delay DATA
"""

import random
import threading
import time
from itertools import islice

import msgspec
import numpy as np

from benchmarks.stream.traffic import Traffic, data_parser, finish, live_sender, message
from deploy.local.process import eventually
from deploy.local.sandbox import Sandbox, sandbox_on_local_servers
from worker.kafka.tail import tail_verdicts

LIVE_PER_SECOND = 20
REVIEWS_PER_PRODUCT = 10
WARM_UP_SECONDS = 10
MOST_DELAY_SECONDS = 2.0


def live_delays(sandbox: Sandbox, traffic: Traffic, seconds: int, rate: int) -> list[float]:
    """From when each was due, so that a late sender cannot hide a stall. A lost one is infinite."""
    due: dict[bytes | None, float] = {}
    arrived: dict[bytes | None, float] = {}
    warm_up, topic = WARM_UP_SECONDS * rate, sandbox.settings.answers_topic
    # Drawn at random, so that few find their question in the cache.
    answers = random.Random(0).sample(traffic.answers, warm_up + seconds * rate)

    def listen() -> None:
        for record in tail_verdicts(sandbox.settings, last=0, follow=True):
            if record.key in due:
                arrived.setdefault(record.key, time.monotonic())
            if len(arrived) == len(answers) - warm_up:
                return

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    with live_sender(sandbox) as sender:
        started = time.monotonic()
        for number, answer in enumerate(answers):
            record = message(topic, answer | {"answer_id": f"live-{number}"})
            moment = started + number / rate
            time.sleep(max(moment - time.monotonic(), 0))
            if number >= warm_up:
                due[record.key] = moment
            sender.send(record)
    listener.join(60)
    return [arrived.get(key, float("inf")) - moment for key, moment in due.items()]


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--backlog", type=int, default=120_000, help="must outlast the run")
    arguments = parser.parse_args()
    traffic = Traffic.from_data(arguments.data)
    traffic.add_reviews(arguments.data / "load/reviews.jsonl.gz", REVIEWS_PER_PRODUCT)

    with sandbox_on_local_servers(profile="fast") as sandbox:
        traffic.set_up(sandbox)
        history = sandbox.folder / "history.jsonl"
        rows = list(islice(traffic.stream("old"), arguments.backlog))
        history.write_bytes(msgspec.json.Encoder().encode_lines(rows))
        live = sandbox.start_worker()
        sandbox.amif("replay", history)
        replay = sandbox.start_worker("--replay")
        live.wait_for()
        replay.wait_for()
        eventually(lambda: replay.metric("amif_records_total"), 120)

        started, before = time.monotonic(), replay.metric("amif_records_total")
        delays = live_delays(sandbox, traffic, arguments.seconds, LIVE_PER_SECOND)
        replayed = replay.metric("amif_records_total") - before
        replay_rate, left = replayed / (time.monotonic() - started), sandbox.left(replay=True)
        pauses = len(replay.events("yielding_to_live_workers"))

    median, p99, most = np.quantile(delays, [0.5, 0.99, 1], method="higher")
    figures: dict[str, object] = {
        f"live answers, at {LIVE_PER_SECOND} a second": len(delays),
        "median delay": f"{median:.2f} s",
        "99th-percentile delay": f"{p99:.2f} s",
        "longest delay": f"{most:.2f} s",
        "back-fill answers a second": round(replay_rate),
        "times the back-fill yielded": pauses,
        "back-fill answers left at the end": left,
    }
    finish(figures, passed=p99 < MOST_DELAY_SECONDS and replayed > 0 and left > 0)


if __name__ == "__main__":
    main()
