"""What the quickest precision of this machine costs in quality, against fp32."""

from benchmarks.examples import examples_of
from benchmarks.speed.timing import QUICKEST
from benchmarks.speed.workload import Workload
from model.cases import PROFILES, Precision, Profile
from model.checkpoint import Checkpoint
from model.evaluation.results import judge_all, summarise
from model.judge import Judge
from model.runtime import Runtime

MOST_LOSS = 0.005
_LOWER_IS_BETTER = ("calibration_error", "true_flagged", "supported_flagged")


def measure(workload: Workload) -> None:
    data = workload.data
    examples = examples_of(data / "grounded/dev.jsonl.gz")
    examples += examples_of(data / "votes/dev.jsonl.gz", data / "votes/catalog.jsonl.gz")

    def merits(profile: Profile, precision: Precision) -> dict[str, float]:
        judge = Judge(Checkpoint.load(), profile, Runtime("cpu", precision))
        return {
            f"{head} {name}": -figure.value if name.startswith(_LOWER_IS_BETTER) else figure.value
            for head, section in summarise(judge_all(judge, examples)).items()
            for name, figure in section.figures.items()
        }

    print(f"\nevery figure of `amif evaluate` on the dev splits, {QUICKEST} against fp32")
    for profile in PROFILES:
        exact, quick = merits(profile, "fp32"), merits(profile, QUICKEST)
        losses = {name: round(exact[name] - quick[name], 4) for name in exact}
        print(f"{profile}: the largest of {len(losses)} losses is {max(losses.values()):.4f}")
        for name in (name for name, loss in losses.items() if loss > MOST_LOSS):
            print(f"  OVER {MOST_LOSS}: {name}, {abs(exact[name])} to {abs(quick[name])}")
