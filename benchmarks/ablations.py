"""The paper's variants, trained on votes/train alone: python -m benchmarks.ablations DATA"""

import sys
import tempfile
from pathlib import Path

from benchmarks.examples import examples_of
from model.evaluation.results import judge_all, summarise
from model.judge import Judge
from model.network.config import VARIANTS
from model.runtime import Runtime
from model.training.calibration import Aim, Aims
from model.training.pipeline import Plan, train

EPOCHS = 2
SHOWN = ("macro_f1_3", "micro_f1_3", "macro_f1_5", "average_precision_false")
# No row has a grounding, so no threshold is fitted.
UNUSED_AIMS = Aims(Aim("precision", 1), Aim("precision", 1), 0.1)


def main(votes: Path) -> None:
    catalog = votes / "catalog.jsonl.gz"
    learned, dev = (examples_of(votes / f"{name}.jsonl.gz", catalog) for name in ("train", "dev"))
    print("variant", *SHOWN, sep="\t")
    for variant in VARIANTS:
        with tempfile.TemporaryDirectory() as folder:
            plan = Plan(scratch=True, variant=variant, epochs=EPOCHS)
            checkpoint = train(learned, Path(folder), plan, UNUSED_AIMS)
        results = judge_all(Judge(checkpoint, "fast", Runtime()), dev)
        figures = summarise(results)["veracity"].figures
        cells = (
            f"{f.value:.3f} ({f.low:.3f} to {f.high:.3f})" for f in map(figures.__getitem__, SHOWN)
        )
        print(variant, *cells, sep="\t", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "votes")
