"""All settings, read from `AMIF_*` environment variables."""

import difflib
import ipaddress
import os
import re
from collections.abc import Mapping
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from worker.errors import UserError
from worker.settings.evidence import EvidenceSettings
from worker.settings.input import InputSettings
from worker.settings.kafka import KafkaSettings
from worker.settings.scoring import ScoringSettings

PREFIX = "AMIF_"


class Settings(KafkaSettings, EvidenceSettings, InputSettings, ScoringSettings, BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, frozen=True, hide_input_in_errors=True)

    allow_cleartext_credentials: bool = False
    """Lets an Elasticsearch or Redis password go to another machine without TLS."""

    @model_validator(mode="before")
    @classmethod
    def _empty_is_unset(cls, values: dict[str, Any]) -> dict[str, Any]:
        optional = {name for name, field in cls.model_fields.items() if field.default is None}
        return {name: v for name, v in values.items() if v != "" or name not in optional}

    @model_validator(mode="after")
    def _check_credentials(self) -> Self:
        if bool(self.elasticsearch_username) != bool(self.elasticsearch_password):
            raise ValueError("set both AMIF_ELASTICSEARCH_USERNAME and AMIF_ELASTICSEARCH_PASSWORD")
        if self.elasticsearch_password and self.elasticsearch_api_key:
            raise ValueError("set AMIF_ELASTICSEARCH_PASSWORD or _API_KEY, not both")
        search_secret = self.elasticsearch_password or self.elasticsearch_api_key
        for name, url, secret, secure_scheme in [
            ("ELASTICSEARCH_URL", self.elasticsearch_url, search_secret, "https"),
            ("REDIS_URL", self.redis_url, None, "rediss"),
        ]:
            try:
                parts = urlsplit(url.get_secret_value())
            except ValueError:  # its message may quote the password
                raise ValueError(f"{PREFIX}{name} is not a valid URL") from None
            has_secret = secret or parts.username or parts.password
            exposed = parts.scheme != secure_scheme and not _is_local(parts.hostname)
            if (
                (has_secret or "password" in parse_qs(parts.query))
                and exposed
                and not self.allow_cleartext_credentials
            ):
                raise ValueError(
                    f"{PREFIX}{name} would send credentials in clear: use {secure_scheme}://, "
                    f"or set {PREFIX}ALLOW_CLEARTEXT_CREDENTIALS=true"
                )
        return self


def variable_names() -> list[str]:
    return [PREFIX + name.upper() for name in Settings.model_fields]


def load_settings() -> Settings:
    """The settings in the environment. Errors name the variable and never quote its value."""
    known = variable_names()
    problems = [
        _unknown(name, known)
        for name in os.environ
        if name.upper().startswith(PREFIX) and name.upper() not in known
    ]
    if not problems:
        try:
            return Settings()
        except ValidationError as error:
            problems = [_invalid(problem) for problem in error.errors()]
        except SettingsError as error:
            field = re.findall(r'field "(\w+)"', str(error))[0]
            problems = [f"{PREFIX}{field.upper()} must be valid JSON: {error.__cause__}"]
    raise UserError("; ".join(problems))


def _unknown(name: str, known: list[str]) -> str:
    nearest = difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.75)
    return f"{name} is not a setting" + (f" (did you mean {nearest[0]}?)" if nearest else "")


def _invalid(problem: Mapping[str, Any]) -> str:
    message: str = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    name, *inside = (part for part in problem["loc"] if part != "[key]")
    return f"{PREFIX}{name.upper()}{''.join(f'[{part!r}]' for part in inside)}: {message}"


def _is_local(host: str | None) -> bool:
    try:
        return host in (None, "localhost") or ipaddress.ip_address(str(host)).is_loopback
    except ValueError:
        return False
