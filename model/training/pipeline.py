"""From labelled answers to a checkpoint: triage, the network, the cross-encoder, calibration."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from model.cases import ANSWER_TOKENS, PROFILES
from model.checkpoint import (
    DESCRIPTION_FILE,
    FORMAT_VERSION,
    Checkpoint,
    Description,
    prefixed,
    section,
)
from model.errors import ModelError
from model.examples import HELD_BACK_PERCENT, Example, split_by_product
from model.fusion import Fusion, Signals
from model.inference import Inference
from model.network.amif import Amif
from model.network.config import VARIANTS, NetworkConfig
from model.network.inputs import tokenize
from model.network.metadata import MAX_CATEGORIES, category_name
from model.policy import Thresholds
from model.progress import console, with_bar
from model.reader.reader import Reader
from model.runtime import Runtime
from model.text.vectors import WordVectors
from model.training.calibration import Aims, calibrate
from model.training.fit_network import fit_network
from model.training.fit_reader import fit_kind_reader, fit_reader
from model.training.fit_triage import fit_triage
from model.triage.classifier import Triage

NETWORK_RATE, READER_RATE = 3e-3, 8e-4
# Going on from a trained model at the full rate would wipe out what it knows.
FINE_TUNING_SHARE = 0.25
ROWS_FOR_A_CATEGORY = 20
MOST_CALIBRATION_ROWS = 5000
_OBSERVED_AT_ONCE = 128


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    start: Path | None = None
    """The checkpoint to go on from, or else the shipped one. From scratch, it gives the triage."""
    scratch: bool = False
    variant: str = "full"
    glove: Path | None = None
    epochs: int
    tune_reader: bool = True
    seed: int = 0

    @property
    def pace(self) -> float:
        return 1.0 if self.scratch else FINE_TUNING_SHARE


def train(
    examples: Sequence[Example], out: Path, plan: Plan, aims: Aims, device: str = "auto"
) -> Checkpoint:
    """Writes the checkpoint to `out`. Called again after an interruption, it goes on."""
    if (out / DESCRIPTION_FILE).exists():
        raise ModelError(f"{out} already holds a model: name another folder, or remove that one")
    learned, held_back = _split(examples)
    runtime = Runtime(device, "fp32")
    start = Checkpoint.load(plan.start)
    kinds = [example for example in examples if example.targets.answer_kind]
    if held_back:  # Calibration must see the odds of a non-answer as they are on new rows.
        kinds = split_by_product(kinds)[0]
    triage = _fit_triage(start, examples, learned, kinds, plan)
    kind_reader = prefixed("kind-reader", section(start.tensors, "kind-reader"))
    torch.manual_seed(plan.seed)
    if plan.scratch and learned:
        start = _untrained(plan, learned)
    progress = progress_folder(out, examples, plan)

    config = _with_categories(start.description.network, learned)
    description = msgspec.structs.replace(start.description, network=config)
    checkpoint = Checkpoint(description, start.tensors | triage | kind_reader)
    checkpoint.tensors.update(
        _fit_networks(checkpoint, learned, held_back, plan, runtime.device, progress)
    )
    checkpoint.tensors.update(_fit_kind_reader(checkpoint, kinds, plan, runtime.device, progress))
    checkpoint = _calibrated(checkpoint, held_back, aims, runtime)
    checkpoint.save(out)
    shutil.rmtree(progress, ignore_errors=True)
    return checkpoint


def progress_folder(out: Path, examples: Sequence[Example], plan: Plan) -> Path:
    """Named after the data and the plan, so that only the same training resumes."""
    run = msgspec.json.encode((examples, plan), enc_hook=str)
    return out / f"progress-{hashlib.sha256(run).hexdigest()[:12]}"


def _split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    labelled = [e for e in examples if e.targets.veracity_label or e.targets.grounding]
    if not labelled:
        if any(e.targets.question_kind or e.targets.answer_kind for e in examples):
            return [], []
        raise ModelError("no row has a label, votes or a grounding to learn from")
    learned, held_back = split_by_product(labelled)
    if not learned or not held_back:
        products = len({example.product_id for example in labelled})
        raise ModelError(
            f"the labelled rows cover too few products ({products}) to hold back "
            f"{HELD_BACK_PERCENT}% of them and learn from the rest"
        )
    console.print(f"learning from {len(learned):,} rows, with {len(held_back):,} held back")
    return learned, held_back


def _untrained(plan: Plan, learned: Sequence[Example]) -> Checkpoint:
    vectors = WordVectors.from_glove(plan.glove) if plan.glove else WordVectors.load()
    config = msgspec.structs.replace(NetworkConfig(), **VARIANTS[plan.variant])
    network = Amif(config, vectors.table)
    network.encoder.fit_match_axes()
    texts = {text for e in learned for text in (e.case.answer, *e.case.context.evidence)}
    tokens = tokenize(vectors, texts, ANSWER_TOKENS).values()
    network.encoder.fit_rarity(torch.tensor([i for text in tokens for i in text.ids]))
    fusion = Fusion()
    fusion.trust_network(
        veracity=any(example.targets.veracity_label for example in learned),
        grounding=any(example.targets.grounding for example in learned),
    )
    tensors = prefixed("network", network.state_dict())
    tensors |= prefixed("reader", Reader.pretrained().network.state_dict())
    for profile in PROFILES:
        tensors |= prefixed(f"fusion-{profile}", fusion.state_dict())
    description = Description(FORMAT_VERSION, config, dict.fromkeys(PROFILES, Thresholds()))
    if plan.glove:
        description = msgspec.structs.replace(description, tokenizer=vectors.tokenizer.to_str())
        tensors["vectors"] = vectors.table
    return Checkpoint(description, tensors)


def _with_categories(config: NetworkConfig, learned: Sequence[Example]) -> NetworkConfig:
    counts = Counter(category_name(example.case.category) for example in learned)
    common = [name for name, count in counts.most_common() if name and count >= ROWS_FOR_A_CATEGORY]
    categories = tuple(dict.fromkeys([*config.categories, *common]))[:MAX_CATEGORIES]
    return msgspec.structs.replace(config, categories=categories)


def _fit_triage(
    start: Checkpoint,
    examples: Sequence[Example],
    learned: Sequence[Example],
    kinds: Sequence[Example],
    plan: Plan,
) -> dict[str, Tensor]:
    before = Triage({}, WordVectors.load().embed) if plan.scratch else start.triage()
    voted = learned if plan.epochs and plan.variant == "full" else []
    fitted = fit_triage(before, asked=examples, answered=kinds, voted=voted)
    return prefixed("triage", section(start.tensors, "triage") | fitted)


def _fit_kind_reader(
    checkpoint: Checkpoint,
    kinds: Sequence[Example],
    plan: Plan,
    device: torch.device,
    progress: Path,
) -> dict[str, Tensor]:
    if not (kinds and plan.epochs and plan.tune_reader):
        return {}
    torch.manual_seed(plan.seed)
    reader = Reader.pretrained() if plan.scratch else checkpoint.reader("kind-reader")
    reader.network.to(device)
    rate = READER_RATE * plan.pace
    fit_kind_reader(reader, kinds, checkpoint.triage(), rate=rate, seed=plan.seed, folder=progress)
    return prefixed("kind-reader", reader.network.state_dict())


def _fit_networks(
    checkpoint: Checkpoint,
    learned: Sequence[Example],
    held_back: Sequence[Example],
    plan: Plan,
    device: torch.device,
    progress: Path,
) -> dict[str, Tensor]:
    if not plan.epochs or not learned:
        return {}
    grounded = any(e.targets.grounding and e.case.context.evidence for e in learned)
    network = checkpoint.network().to(device)
    if not plan.scratch and not grounded:
        # With no rows to keep it right, grounding stays exactly as it is.
        network.requires_grad_(False)
        for parameter in network.veracity_parameters():
            parameter.requires_grad_(True)
    fit_network(
        network,
        checkpoint.vectors,
        learned,
        held_back,
        epochs=plan.epochs,
        rate=NETWORK_RATE * plan.pace,
        seed=plan.seed,
        snapshot_path=progress / "network.safetensors",
    )
    tensors = prefixed("network", network.state_dict())
    if grounded and plan.tune_reader:
        reader = checkpoint.reader("reader")
        reader.network.to(device)
        fit_reader(reader, learned, rate=READER_RATE * plan.pace, seed=plan.seed, folder=progress)
        tensors |= prefixed("reader", reader.network.state_dict())
    return tensors


def _calibrated(
    checkpoint: Checkpoint, held_back: Sequence[Example], aims: Aims, runtime: Runtime
) -> Checkpoint:
    if not held_back:
        return checkpoint
    # Spread over all rows, since files tend to hold one kind after another.
    rows = held_back[:: -(-len(held_back) // MOST_CALIBRATION_ROWS)]
    targets = [example.targets for example in rows]
    tensors, thresholds = dict(checkpoint.tensors), dict(checkpoint.description.thresholds)
    for profile in PROFILES:
        signals = _observe(Inference(checkpoint, profile, runtime), rows, f"Calibrating {profile}")
        fusion = checkpoint.fusion(profile)
        thresholds[profile] = calibrate(fusion, thresholds[profile], signals, targets, aims)
        tensors |= prefixed(f"fusion-{profile}", fusion.state_dict())
    description = msgspec.structs.replace(checkpoint.description, thresholds=thresholds)
    return Checkpoint(description, tensors)


def _observe(inference: Inference, examples: Sequence[Example], description: str) -> Signals:
    parts = []
    for first in with_bar(range(0, len(examples), _OBSERVED_AT_ONCE), description):
        cases = [example.case for example in examples[first : first + _OBSERVED_AT_ONCE]]
        parts.append(inference.observe(cases, inference.encode_each(cases)).signals)
    return Signals(*(torch.cat(column) for column in zip(*parts, strict=True)))
