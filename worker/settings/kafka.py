"""Settings of the Kafka connection, the topics and the workers."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, FilePath, SecretStr, model_validator

SecurityProtocol = Literal["PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"]
KafkaName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,240}$")]
HOST_AND_PORT = r" *(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(:\d{1,5})? *"


class KafkaSettings(BaseModel):
    kafka_servers: str = Field("127.0.0.1:9092", pattern=f"^{HOST_AND_PORT}(,{HOST_AND_PORT})*$")
    """Brokers as host:port, separated by commas."""
    kafka_security_protocol: SecurityProtocol | None = None
    """Unset means SASL_SSL with a user name, SSL with a CA or certificate file, else PLAINTEXT."""
    kafka_ca_file: FilePath | None = None
    """PEM certificates that the brokers' are verified against; unset means the system's."""
    kafka_cert_file: FilePath | None = None
    """The client's PEM certificate, for mutual TLS."""
    kafka_key_file: FilePath | None = None
    """The client's PEM key, unless the certificate file holds it."""
    kafka_key_password: SecretStr | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "PLAIN"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None

    answers_topic: KafkaName = "qa.answers"
    replay_topic: KafkaName = "qa.answers.replay"
    verdicts_topic: KafkaName = "moderation.verdicts"
    dead_letter_topic: KafkaName = "qa.answers.dead"
    consumer_group: KafkaName = "amif"
    """The live workers' group. The replay workers' is this name with `-replay` added."""
    topic_partitions: int = Field(6, ge=1)
    """Partitions of the topics that `amif init` creates: the most workers that can share one."""

    batch_wait_ms: int = Field(5, ge=1, le=5000)
    """How long the live worker waits for a batch to fill."""
    replay_yield_seconds: float = Field(1.0, gt=0)
    """The replay worker pauses while a live answer has waited longer than this."""
    max_scoring_failures: int = Field(20, ge=0)
    """When scoring raises for more answers in a row than this, the worker stops."""

    metrics_host: str = "127.0.0.1"
    """Where a worker serves its metrics and probes."""
    metrics_port: int | None = Field(None, ge=0, le=65535)
    """Unset means the first free port from 8066 on, and 0 any free port. The log names it."""

    @property
    def kafka_protocol(self) -> SecurityProtocol:
        if self.kafka_security_protocol:
            return self.kafka_security_protocol
        if self.kafka_username:
            return "SASL_SSL"
        return "SSL" if self.kafka_ca_file or self.kafka_cert_file else "PLAINTEXT"

    def input_topic(self, *, replay: bool) -> str:
        return self.replay_topic if replay else self.answers_topic

    def group(self, *, replay: bool) -> str:
        return f"{self.consumer_group}-replay" if replay else self.consumer_group

    @model_validator(mode="after")
    def _check_kafka(self) -> Self:
        credentials = (self.kafka_username, self.kafka_password)
        if self.kafka_protocol.startswith("SASL"):
            if not all(credentials):
                raise ValueError("SASL needs both AMIF_KAFKA_USERNAME and AMIF_KAFKA_PASSWORD")
        elif any(credentials):
            raise ValueError(
                "AMIF_KAFKA_USERNAME and AMIF_KAFKA_PASSWORD go together, "
                "with AMIF_KAFKA_SECURITY_PROTOCOL unset, SASL_SSL or SASL_PLAINTEXT"
            )
        if self.kafka_key_file and not self.kafka_cert_file:
            raise ValueError("AMIF_KAFKA_KEY_FILE needs AMIF_KAFKA_CERT_FILE")
        if (self.kafka_ca_file or self.kafka_cert_file) and "SSL" not in self.kafka_protocol:
            raise ValueError(
                "a Kafka certificate is set, but AMIF_KAFKA_SECURITY_PROTOCOL has no SSL"
            )
        topics = {
            self.answers_topic,
            self.replay_topic,
            self.verdicts_topic,
            self.dead_letter_topic,
        }
        if len(topics) < 4:
            raise ValueError("the four AMIF_*_TOPIC settings must name different topics")
        return self
