import re
from pathlib import Path

import pytest

from worker.errors import UserError
from worker.settings import load_settings, variable_names

REMOTE = "search.example.com:9200"


@pytest.fixture
def load(monkeypatch):
    def load(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"AMIF_{name}", value)
        return load_settings()

    return load


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"KAFKA_SERVER": "x"}, "AMIF_KAFKA_SERVER is not a setting .*AMIF_KAFKA_SERVERS"),
        ({"PROFILE": "hunter2"}, "AMIF_PROFILE: .*'accurate' or 'fast'"),
        ({"ANSWER_FIELDS": "hunter2"}, "AMIF_ANSWER_FIELDS must be valid JSON"),
        ({"ANSWER_FIELDS": '{"anwser": "a"}'}, r"AMIF_ANSWER_FIELDS\['anwser'\]"),
        ({"EVIDENCE_SOURCES": '[{"index": "r"}]'}, r"SOURCES\[0\]\['product_field'\]"),
        ({"FILE_ENCODING": "hunter2"}, "AMIF_FILE_ENCODING"),
        ({"ELASTICSEARCH_URL": "https://me:hunter2"}, "AMIF_ELASTICSEARCH_URL: must be one URL"),
        ({"ELASTICSEARCH_PASSWORD": "hunter2"}, "set both"),
        ({"ELASTICSEARCH_URL": f"http://me:hunter2@{REMOTE}"}, "in clear"),
        ({"ELASTICSEARCH_URL": f"http://{REMOTE}", "ELASTICSEARCH_API_KEY": "hunter2"}, "in clear"),
        ({"REDIS_URL": "redis://:hunter2@cache.example.com"}, "AMIF_REDIS_URL .* in clear"),
        ({"REDIS_URL": "redis://cache.example.com?password=hunter2"}, "in clear"),
        ({"REDIS_URL": "redis://:[hunter2]@cache.example.com"}, "AMIF_REDIS_URL"),
    ],
)
def test_a_mistake_names_the_variable_and_never_quotes_its_value(load, variables, message):
    with pytest.raises(UserError, match=message) as caught:
        load(**variables)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "variables",
    [
        {"ELASTICSEARCH_URL": f"https://me:hunter2@{REMOTE}"},
        {"REDIS_URL": "redis://:hunter2@localhost"},
        {"REDIS_URL": "redis://:hunter2@cache.example.com", "ALLOW_CLEARTEXT_CREDENTIALS": "true"},
    ],
)
def test_credentials_pass_with_tls_on_loopback_or_when_asked_and_stay_hidden(load, variables):
    assert "hunter2" not in repr(load(**variables))


def test_an_empty_optional_variable_is_unset(load):
    settings = load(MODEL="", ELASTICSEARCH_CA_FILE="", REDIS_URL="")
    assert (settings.model, settings.elasticsearch_ca_file) == (None, None)
    assert settings.redis_url.get_secret_value() == ""


def test_the_settings_page_lists_exactly_the_settings():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    assert set(re.findall(r"^\| `(AMIF_\w+)`", page, re.MULTILINE)) == set(variable_names())
