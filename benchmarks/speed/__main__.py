"""Times amif-worker beside what one would write instead. Install the `benchmark` extra first.

python -m benchmarks.speed DATA
python -m benchmarks.speed DATA --only fast stream
"""

import tempfile
from pathlib import Path

import torch

from benchmarks.speed import accurate, commands, fast, live, quality, shares, stream
from benchmarks.speed.timing import CORES
from benchmarks.speed.workload import Workload
from benchmarks.stream.traffic import data_parser
from model.runtime import Runtime

PARTS = {
    "fast": fast.measure,
    "accurate": accurate.measure,
    "quality": quality.measure,
    "shares": shares.measure,
    "stream": stream.measure,
    "live": live.measure,
    "commands": commands.measure,
}


def main() -> None:
    parser = data_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    arguments = parser.parse_args()
    print(f"{CORES} cores, {torch.backends.cpu.get_cpu_capability()}, {Runtime('cpu').precision}")
    with tempfile.TemporaryDirectory() as folder:
        workload = Workload(arguments.data, Path(folder))
        print(f"{len(workload.threads):,} answers to {len(workload.cold):,} questions", flush=True)
        for name in arguments.only:
            PARTS[name](workload)


if __name__ == "__main__":
    main()
