"""The names in deploy/ are the worker's own. docs/deployment.md lists the other checks."""

import json
import re
from pathlib import Path

import pytest
import yaml

from worker.scoring.scorer import ScoringStats
from worker.settings import Settings, variable_names
from worker.stream.metrics import Metrics

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
SELECTOR = re.compile(r"\b(amif_[a-z_]+)(?:\{([^}]*)\})?")


def alerts():
    return yaml.safe_load((DEPLOY / "monitoring/alerts.yaml").read_text())["groups"][0]["rules"]


def panel_queries():
    panels = json.loads((DEPLOY / "monitoring/dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel["targets"]]


@pytest.fixture(scope="module")
def samples():
    metrics = Metrics("live")
    metrics.scoring = ScoringStats()
    return [sample for family in metrics.registry.collect() for sample in family.samples]


def test_every_series_that_a_panel_or_an_alert_selects_is_served(samples):
    for query in panel_queries() + [alert["expr"] for alert in alerts()]:
        selectors = SELECTOR.findall(query.replace("$source", "live"))
        assert selectors, query
        for name, matchers in selectors:
            labels = set(re.findall(r'(\w+)="(\w+)"', matchers))
            assert any(s.name == name and labels <= s.labels.items() for s in samples), query


def test_the_operations_page_names_every_metric_and_alert(samples):
    page = (ROOT / "docs/operations.md").read_text()
    served = {re.sub(r"_(bucket|count|sum)$", "", sample.name) for sample in samples}
    ours = {name for name in served if name.startswith("amif_") and not name.endswith("_created")}
    assert set(re.findall(r"`(amif_[a-z_]+)`", page)) == ours
    assert set(re.findall(r"`(Amif\w+)`", page)) == {alert["alert"] for alert in alerts()}


def test_every_variable_that_a_manifest_or_a_page_names_is_a_setting():
    files = [DEPLOY / "Dockerfile", ROOT / "README.md", *DEPLOY.rglob("*.yaml")]
    for path in [*files, *ROOT.glob("docs/*.md")]:
        named = set(re.findall(r"\bAMIF_[A-Z_]*[A-Z]\b", path.read_text()))
        assert named <= set(variable_names()), path


def test_keda_watches_the_groups_and_topics_that_the_workers_use():
    settings = Settings()
    live, replay = yaml.safe_load_all((DEPLOY / "kubernetes/keda/scaled-objects.yaml").read_text())
    for scaled, is_replay in ((live, False), (replay, True)):
        trigger = scaled["spec"]["triggers"][0]["metadata"]
        assert trigger["consumerGroup"] == settings.group(replay=is_replay)
        assert trigger["topic"] == settings.input_topic(replay=is_replay)
        assert scaled["spec"]["maxReplicaCount"] <= settings.topic_partitions
