"""TLS, mutual TLS and SASL, against a broker of our own that has them turned on."""

import pytest
from pydantic import ValidationError

from deploy.local.sandbox import open_sandbox
from tests.stream.secured import secured_kafka
from tests.stream.support import answer, ids, score_all
from worker.errors import UserError
from worker.kafka.publish import publish_file
from worker.kafka.topics import check_topics, create_topics
from worker.settings.kafka import KafkaSettings


@pytest.fixture(scope="module")
def broker():
    with secured_kafka() as broker:
        yield broker


@pytest.mark.parametrize("way", ["tls", "mutual_tls", "plain", "scram_256", "scram_512", "clear"])
def test_the_tools_and_the_worker_get_in_with_the_same_settings(broker, way):
    with open_sandbox(**broker[way], topic_partitions="1") as sandbox:
        create_topics(sandbox.settings)
        path = sandbox.folder / "answers.jsonl"
        path.write_bytes(answer("a"))
        publish_file(path, sandbox.settings, pytest.fail)
        score_all(sandbox)
        assert ids(sandbox) == ["a"]


@pytest.mark.parametrize(
    ("way", "change", "advice"),
    [
        ("plain", {"kafka_password": "wrong-secret"}, "user name or password"),
        ("scram_512", {"kafka_password": "wrong-secret"}, "user name or password"),
        ("clear", {"kafka_sasl_mechanism": "SCRAM-SHA-512"}, "AMIF_KAFKA_SASL_MECHANISM"),
        ("plain", {"kafka_ca_file": None}, "not trusted"),
        ("tls", {"kafka_ca_file": __file__}, "AMIF_KAFKA_CA_FILE holds no"),
        ("mutual_tls", {"kafka_cert_file": None}, "AMIF_KAFKA_CERT_FILE"),
        ("tls", {"kafka_ca_file": None}, "AMIF_KAFKA_SECURITY_PROTOCOL"),
        # A user name alone never sends the password to a port without TLS.
        ("clear", {"kafka_security_protocol": None}, "AMIF_KAFKA_SECURITY_PROTOCOL"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is(broker, way, change, advice):
    with pytest.raises(UserError, match=advice) as raised:
        check_topics(KafkaSettings(**broker[way] | change))
    assert "secret" not in str(raised.value)


def test_the_certificate_must_name_the_host(broker):
    by_another_name = broker["tls"]["kafka_servers"].replace("127.0.0.1", "localhost")
    with pytest.raises(UserError, match="not trusted"):
        check_topics(KafkaSettings(**broker["tls"] | {"kafka_servers": by_another_name}))


def test_a_wrong_password_ends_the_worker_at_once(broker):
    with open_sandbox(**broker["scram_256"] | {"kafka_password": "wrong-secret"}) as sandbox:
        result = sandbox.amif("worker", check=False)
    assert result.returncode == 1 and "user name or password" in result.stderr
    assert "wrong-secret" not in result.stderr and "Traceback" not in result.stderr


def test_half_a_login_is_refused():
    with pytest.raises(ValidationError, match="AMIF_KAFKA_PASSWORD"):
        KafkaSettings(kafka_username="amif")
