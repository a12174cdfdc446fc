"""A worker's memory while it works off a backlog. After the first tenth it may grow by 10%.

python -m benchmarks.stream.memory DATA
"""

import time
from itertools import islice

import psutil

from benchmarks.stream.traffic import Traffic, data_parser, finish, message, send
from deploy.local.sandbox import sandbox_on_local_servers

MOST_GROWTH = 0.10


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--answers", type=int, default=500_000)
    parser.add_argument("--longest", type=int, help="to save time, no answer of more characters")
    arguments = parser.parse_args()
    total, traffic = arguments.answers, Traffic.from_data(arguments.data)
    if arguments.longest:
        traffic.answers = [a for a in traffic.answers if len(a["answer"]) <= arguments.longest]

    with sandbox_on_local_servers(profile="fast") as sandbox:
        traffic.set_up(sandbox)
        topic = sandbox.settings.answers_topic
        send(sandbox, (message(topic, row) for row in islice(traffic.stream("backlog"), total)))
        worker = sandbox.start_worker()
        worker.wait_for()
        process, started = psutil.Process(worker.pid), time.monotonic()
        done, tenths, samples = 0.0, 0, []
        while done < total:
            time.sleep(1)
            if worker.poll() is not None:
                finish({"the worker exited": worker.log_file.read_text()}, passed=False)
            done = worker.metric("amif_records_total")
            megabytes = process.memory_info().rss / 2**20
            if done >= total / 10:
                samples.append(megabytes)
            if done * 10 // total > tenths:
                tenths, seconds = int(done * 10 // total), time.monotonic() - started
                print(f"{done:9,.0f} scored  {megabytes:6.0f} MiB  {seconds:5.0f} s", flush=True)
        sandbox.wait_until_done()

    growth = max(samples) / samples[0] - 1
    figures: dict[str, object] = {
        "answers in the backlog": total,
        "distinct answers among them": min(len(traffic.answers), total),
        "resident MiB after the first tenth": round(samples[0]),
        "resident MiB at the peak after that": round(max(samples)),
        "resident MiB at the end": round(samples[-1]),
        "growth to the peak": f"{growth:.1%}",
    }
    finish(figures, passed=growth < MOST_GROWTH)


if __name__ == "__main__":
    main()
