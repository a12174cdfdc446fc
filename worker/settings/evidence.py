"""Settings of the Elasticsearch connection and of the indexes that hold the evidence."""

from urllib.parse import urlsplit

from pydantic import BaseModel, Field, FilePath, SecretStr, field_validator

from retrieval.sources import Source


class EvidenceSettings(BaseModel):
    elasticsearch_url: SecretStr = SecretStr("http://127.0.0.1:9200")
    """A secret, since a URL may hold a password."""
    elasticsearch_ca_file: FilePath | None = None
    elasticsearch_username: str | None = None
    elasticsearch_password: SecretStr | None = None
    elasticsearch_api_key: SecretStr | None = None
    """The key in its base64 form, which Elasticsearch calls `encoded`."""
    elasticsearch_timeout_seconds: float = Field(default=30, gt=0)

    evidence_index: str = Field(default="amif-evidence", pattern=r"^[a-z0-9][a-z0-9._-]{0,254}$")
    """The index that `amif init` creates and `amif index` fills."""
    evidence_sources: tuple[Source, ...] = ()
    """The shop's own indexes, searched in place of that one."""

    @field_validator("elasticsearch_url")
    @classmethod
    def _check_url(cls, url: SecretStr) -> SecretStr:
        try:
            parts = urlsplit(url.get_secret_value())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:  # its message would quote the URL
            valid = False
        if not valid:
            raise ValueError("must be one URL, such as https://search.example.com:9200")
        return url
