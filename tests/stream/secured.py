"""A private broker with a listener for each way of securing it."""

from collections.abc import Iterator
from contextlib import contextmanager

import trustme
from cryptography.hazmat.primitives import serialization

from deploy.local.process import HOST, free_port
from deploy.local.servers import Kafka, private

USERNAME, PASSWORD = "amif", "right-secret"
MODULES = "org.apache.kafka.common.security"
PLAIN_LOGIN = f'{MODULES}.plain.PlainLoginModule required user_{USERNAME}="{PASSWORD}";'
SCRAM_LOGIN = f"{MODULES}.scram.ScramLoginModule required;"
SCRAMS = ("SCRAM-SHA-256", "SCRAM-SHA-512")
PROTOCOLS = {"TLS": "SSL", "MUTUAL": "SSL", "LOGIN": "SASL_SSL", "CLEAR": "SASL_PLAINTEXT"}


@contextmanager
def secured_kafka() -> Iterator[dict[str, dict[str, str]]]:
    """For each way in, the settings that take it."""
    with private(Kafka) as kafka:
        ca_file, broker_file, client_file = (kafka.folder / f"{n}.pem" for n in ("ca", "b", "c"))
        authority = trustme.CA()
        authority.cert_pem.write_to_path(ca_file)
        for path in (broker_file, client_file):
            issued = authority.issue_cert(HOST)
            key = serialization.load_pem_private_key(issued.private_key_pem.bytes(), None)
            pkcs8 = key.private_bytes(  # The only form that Kafka reads.
                serialization.Encoding.PEM,
                serialization.PrivateFormat.PKCS8,
                serialization.NoEncryption(),
            )
            path.write_bytes(pkcs8 + issued.cert_chain_pems[0].bytes())

        ports = {name: free_port() for name in PROTOCOLS}
        kafka.listeners |= ports
        protocols = {"CONTROLLER": "PLAINTEXT", "PLAINTEXT": "PLAINTEXT", **PROTOCOLS}
        kafka.properties = {
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": broker_file,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": ca_file,
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.login.sasl.enabled.mechanisms": ",".join(["PLAIN", *SCRAMS]),
            "listener.name.login.plain.sasl.jaas.config": PLAIN_LOGIN,
            **{f"listener.name.login.{m.lower()}.sasl.jaas.config": SCRAM_LOGIN for m in SCRAMS},
            "listener.name.clear.sasl.enabled.mechanisms": "PLAIN",
            "listener.name.clear.plain.sasl.jaas.config": PLAIN_LOGIN,
        }
        kafka.format_arguments = [
            f"--add-scram={mechanism}=[name={USERNAME},password={PASSWORD}]" for mechanism in SCRAMS
        ]
        kafka.start()

        at = {name: {"kafka_servers": f"{HOST}:{port}"} for name, port in ports.items()}
        trust = {"kafka_ca_file": str(ca_file)}
        login = {"kafka_username": USERNAME, "kafka_password": PASSWORD}
        yield {
            "tls": at["TLS"] | trust,
            "mutual_tls": at["MUTUAL"] | trust | {"kafka_cert_file": str(client_file)},
            "plain": at["LOGIN"] | trust | login,
            "scram_256": at["LOGIN"] | trust | login | {"kafka_sasl_mechanism": SCRAMS[0]},
            "scram_512": at["LOGIN"] | trust | login | {"kafka_sasl_mechanism": SCRAMS[1]},
            "clear": at["CLEAR"] | login | {"kafka_security_protocol": "SASL_PLAINTEXT"},
        }
