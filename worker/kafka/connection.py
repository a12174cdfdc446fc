"""How every client reaches Kafka, and what to tell the user when it cannot."""

import asyncio
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import aiokafka.errors
from aiokafka.conn import collect_hosts, create_conn
from kafka import KafkaAdminClient
from kafka.errors import KafkaError, KafkaTimeoutError

from worker.errors import UserError
from worker.settings.kafka import KafkaSettings

REQUEST_TIMEOUT_MS = 15_000
PROBE_TIMEOUT_MS = 5_000


class KafkaUnreachable(UserError):
    """No broker answers. Unlike a refused password, that may pass by itself."""


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    """Keyword arguments that aiokafka's and kafka-python's clients all take."""
    return {
        "bootstrap_servers": [server.strip() for server in settings.kafka_servers.split(",")],
        "client_id": "amif",
        "request_timeout_ms": REQUEST_TIMEOUT_MS,
        **_security_options(settings),
    }


@contextmanager
def connect(settings: KafkaSettings) -> Iterator[KafkaAdminClient]:
    """An admin client. Inside the block, any kafka-python error becomes a `UserError`."""
    asyncio.run(_probe(settings))
    try:
        with closing(KafkaAdminClient(**client_options(settings))) as admin:
            yield admin
    except KafkaError as error:
        if isinstance(error, KafkaTimeoutError) or error.retriable:
            raise KafkaUnreachable(
                f"Kafka at {settings.kafka_servers} is not answering ({error}); "
                "every broker must be reachable at the address that it advertises"
            ) from error
        raise refusal(error) from error


def refusal(error: Exception) -> UserError:
    return UserError(f"Kafka refused a request: {error}")


def _security_options(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {"security_protocol": settings.kafka_protocol}
    if "SSL" in settings.kafka_protocol:
        options["ssl_context"] = _tls_context(settings)
    if settings.kafka_password:
        options["sasl_mechanism"] = settings.kafka_sasl_mechanism
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


def _tls_context(settings: KafkaSettings) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.kafka_ca_file)
    except OSError as error:
        raise UserError(f"AMIF_KAFKA_CA_FILE holds no readable PEM certificate: {error}") from None
    if settings.kafka_cert_file:
        # An empty password fails where none at all would make OpenSSL prompt for one.
        secret = settings.kafka_key_password
        password = secret.get_secret_value() if secret else ""
        try:
            context.load_cert_chain(settings.kafka_cert_file, settings.kafka_key_file, password)
        except OSError as error:
            raise UserError(
                "AMIF_KAFKA_CERT_FILE, AMIF_KAFKA_KEY_FILE and AMIF_KAFKA_KEY_PASSWORD "
                f"do not make a PEM certificate with its key: {error}"
            ) from None
    return context


async def _probe(settings: KafkaSettings) -> None:
    """Opens one bare connection, because the clients report every failure as a time-out."""
    options = client_options(settings) | {"request_timeout_ms": PROBE_TIMEOUT_MS}
    problem = ""
    for host, port, _ in collect_hosts(options.pop("bootstrap_servers")):
        try:
            connection = await create_conn(host, port, **options)
        except aiokafka.errors.SaslAuthenticationFailed:
            raise UserError(
                "Kafka refused the user name or password: check AMIF_KAFKA_USERNAME, "
                "AMIF_KAFKA_PASSWORD and AMIF_KAFKA_SASL_MECHANISM"
            ) from None
        except aiokafka.errors.UnsupportedSaslMechanismError as error:
            raise UserError(f"set AMIF_KAFKA_SASL_MECHANISM to one that is on: {error}") from None
        except ssl.SSLCertVerificationError as error:
            raise UserError(
                f"the certificate of Kafka at {host}:{port} is not trusted "
                f"({error.verify_message}): check AMIF_KAFKA_CA_FILE and the host name"
            ) from None
        except (ConnectionResetError, ssl.SSLError, aiokafka.errors.KafkaError):
            problem = (
                f"it hangs up on {settings.kafka_protocol}. Check AMIF_KAFKA_SECURITY_PROTOCOL, "
                "and AMIF_KAFKA_CERT_FILE if it asks for a client certificate"
            )
        except OSError as error:
            problem = (
                f"{str(error) or 'no answer'}. "
                "Check AMIF_KAFKA_SERVERS, or start local servers with `make up`"
            )
        else:
            connection.close()
            return
    raise KafkaUnreachable(f"cannot reach Kafka at {settings.kafka_servers}: {problem}")
