import random

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from model.cases import Case, Context
from model.checkpoint import Checkpoint, section
from model.errors import ModelError
from model.examples import Example, Targets, Votes, split_by_product
from model.judge import Judge
from model.runtime import Runtime
from model.text.vectors import WordVectors
from model.training import fit_network
from model.training.calibration import Aim, Aims, fit_threshold
from model.training.pipeline import Plan, train

AIMS = Aims(Aim("precision", 0.8), Aim("recall", 0.85), 0.1)


def voted(count=240):
    """In this shop, people vote down whatever mentions a walrus."""
    shuffler, examples = random.Random(0), []
    for number in range(count):
        animal = shuffler.choice(["walrus", "rabbit"])
        case = Case(Context("What is on the lid?"), f"A {animal} and {number} stars", "Tins")
        votes = Votes(0, 3) if animal == "walrus" else Votes(3, 0)
        examples.append(Example(str(number), f"p{number // 2}", case, Targets(votes=votes)))
    return examples


def verdicts(checkpoint):
    cases = [
        Case(Context("What is on the lid?"), f"A {a} and 4 stars") for a in ("walrus", "rabbit")
    ]
    return [j.verdict for j in Judge(checkpoint, "fast", Runtime("cpu", "fp32")).judge(cases)]


def test_from_scratch_on_glove_it_learns_and_resumes_to_the_same_model(tmp_path, monkeypatch):
    glove = tmp_path / "glove.txt"
    rows = np.random.default_rng(0).normal(size=(4, 20))
    words = ("walrus", "rabbit", "lid", "stars")
    glove.write_text(
        "".join(f"{w} {' '.join(map(str, r))}\n" for w, r in zip(words, rows, strict=True))
    )
    plan = Plan(scratch=True, variant="published", glove=glove, epochs=8)
    unbroken = train(voted(), tmp_path / "unbroken", plan, AIMS)

    rates, set_rate = [], fit_network.set_rate

    def interrupt_half_way(optimizer, peak, done):
        rates.append(done)
        if done >= 0.5 and rates.count(done) == 1 and 0.5 not in rates[:-1]:
            raise KeyboardInterrupt
        set_rate(optimizer, peak, done)

    monkeypatch.setattr(fit_network, "set_rate", interrupt_half_way)
    with pytest.raises(KeyboardInterrupt):
        train(voted(), tmp_path / "resumed", plan, AIMS)
    train(voted(), tmp_path / "resumed", plan, AIMS)
    assert rates.count(0) == 1

    glove.unlink()
    resumed = Checkpoint.load(tmp_path / "resumed")
    assert resumed.name == unbroken.name
    assert verdicts(resumed) == ["FALSE", "TRUE"]


def test_votes_alone_leave_the_shipped_grounding_as_it_is(tmp_path, shipped, fast, everyday):
    tuned = train(voted(), tmp_path, Plan(epochs=12), AIMS)
    assert "tins" in tuned.description.network.categories
    cases = [example.case for example in everyday[:20]]
    before, after = fast.judge(cases), Judge(tuned, "fast", Runtime("cpu", "fp32")).judge(cases)
    assert [j.grounding_probabilities for j in before] == [j.grounding_probabilities for j in after]
    assert [j.probabilities for j in before] != [j.probabilities for j in after]
    with pytest.raises(ModelError, match="already holds a model"):
        train(voted(), tmp_path, Plan(epochs=1), AIMS)


def test_rows_with_a_grounding_and_kinds_tune_every_part(tmp_path, shipped):
    examples = []
    for number in range(24):
        right = number % 2 == 0
        case = Case(
            Context("How many cups?", (f"Holds {number} cups.",)), str(number + (not right))
        )
        targets = Targets(
            grounding="supported" if right else "contradicted",
            answer_kind="claim" if right else "non_answer",
        )
        examples.append(Example(str(number), f"p{number}", case, targets))
    tuned = train(examples, tmp_path, Plan(epochs=1), AIMS)

    def changed(part):
        old, new = section(shipped.tensors, part), section(tuned.tensors, part)
        return {name.split(".")[0] for name in old if not torch.equal(old[name], new[name])}

    assert "encoder" in changed("network")
    assert "layers" in changed("reader") & changed("kind-reader")
    assert changed("triage") == {"answer"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]


def test_kinds_alone_change_only_what_gives_the_kinds(tmp_path, shipped):
    kinds = {"walrus": "non_answer", "rabbit": "claim"}
    examples = [
        replace(e, targets=Targets(answer_kind=kinds[e.case.answer.split()[1]])) for e in voted(80)
    ]
    tuned = train(examples, tmp_path, Plan(epochs=1), AIMS)
    changed = {n for n, old in shipped.tensors.items() if not torch.equal(old, tuned.tensors[n])}
    assert {name.split("/")[0] for name in changed} == {"triage", "kind-reader"}
    cases = [Case(Context("What is on the lid?"), f"A {a} and 99 stars") for a in kinds]
    cases.append(Case(Context("Is it loud?"), "No idea, sorry."))
    found = Judge(tuned, "accurate", Runtime("cpu", "fp32")).judge(cases)
    assert [j.answer_kind for j in found] == ["non_answer", "claim", "non_answer"]


def test_no_product_is_on_both_sides_of_the_split():
    learned, held_back = ({e.product_id for e in side} for side in split_by_product(voted(2000)))
    assert not learned & held_back
    assert 90 < len(held_back) < 150


def test_rows_that_cannot_be_learned_from_are_refused(tmp_path):
    with pytest.raises(ModelError, match="no row has a label"):
        train([replace(e, targets=Targets()) for e in voted()], tmp_path, Plan(epochs=1), AIMS)
    with pytest.raises(ModelError, match="too few products"):
        train(voted(2), tmp_path, Plan(epochs=1), AIMS)


@pytest.mark.parametrize(
    ("up", "down", "label"),
    [
        (2, 0, "TRUE"),
        (2, 1, "PARTTRUE"),
        (1, 1, "UNSURE"),
        (1, 2, "PARTFALSE"),
        (0, 1, "FALSE"),
        (0, 0, None),
    ],
)
def test_votes_become_labels(up, down, label):
    assert Votes(up, down).label() == label


def test_thresholds_meet_the_aim_at_the_stated_share_of_wrong_answers():
    random = np.random.default_rng(0)
    wrong = np.arange(20_000) % 2 == 0
    chance = 1 / (1 + np.exp(-random.normal(np.where(wrong, 1.5, -1.5))))
    called = chance > fit_threshold(chance, wrong, Aim("precision", 0.8), 0.1)
    hits, false_alarms = 0.1 * called[wrong].mean(), 0.9 * called[~wrong].mean()
    assert hits / (hits + false_alarms) == pytest.approx(0.8, abs=0.005)
    called = chance > fit_threshold(chance, wrong, Aim("recall", 0.9), 0.1)
    assert called[wrong].mean() == pytest.approx(0.9, abs=0.001)


def test_a_bad_glove_line_is_named(tmp_path):
    (tmp_path / "glove.txt").write_text("the 0.1 0.2 0.3\nof 0.1 0.2\n")
    with pytest.raises(ModelError, match="line 2"):
        WordVectors.from_glove(tmp_path / "glove.txt")
