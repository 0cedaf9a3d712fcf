"""The program's own settings, and the environment that they come from."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from dotenv import dotenv_values
from pydantic import AfterValidator, BeforeValidator, SecretStr, model_validator

from sayso.adapters.settings import EnvSettings, PlatformUrl
from sayso.engine.durations import Duration
from sayso.engine.errors import Invalid
from sayso.engine.urls import web_url

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
DEFAULT_URL = f"http://{DEFAULT_HOST}:{DEFAULT_PORT}"


def _base_url(url: str) -> str:
    parts = web_url(url)
    if "?" in url or "#" in url or parts.username is not None:
        raise ValueError("should be only a scheme, a host and perhaps a path")
    return parts.geturl().rstrip("/")


BaseUrl = Annotated[str, AfterValidator(_base_url)]


class ServerSettings(EnvSettings):
    prefix = "SAYSO_"

    config: Annotated[Path, AfterValidator(Path.expanduser)] = Path("sayso.yaml")
    database_url: SecretStr | None = None
    public_url: BaseUrl | None = None
    drain: Duration = "20s"
    """How long the jobs under way get to finish, when the server is told to stop."""

    @property
    def workflows(self) -> Path:
        return self.config.parent / "workflows"


def _domains(text: str) -> list[str]:
    domains = [word.removeprefix("@") for word in text.lower().replace(",", " ").split()]
    if not domains or not all(re.fullmatch(r"[\w-]+(\.[\w-]+)*", each) for each in domains):
        raise ValueError("should be domains with commas between them, as in a.example,b.example")
    return domains


class OidcSettings(EnvSettings):
    prefix = "SAYSO_OIDC_"

    issuer: PlatformUrl | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    allowed_domains: Annotated[tuple[str, ...], BeforeValidator(_domains)] = ()

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needed = ("issuer", "client_id", "client_secret")
        missing = [self.variable(name) for name in needed if getattr(self, name) is None]
        if missing and self.model_fields_set:
            raise ValueError(f"Single sign-on also needs {' and '.join(missing)}.")
        return self


class ClientSettings(EnvSettings):
    prefix = "SAYSO_"

    url: BaseUrl | None = None
    public_url: BaseUrl | None = None
    token: SecretStr | None = None

    @property
    def server_url(self) -> str:
        return self.url or self.public_url or DEFAULT_URL


def environment() -> Mapping[str, str]:
    """The process's variables, over `.env` in this folder, over `.env` beside the config."""
    env = _dotenv(Path(".env")) | dict(os.environ)
    config = Path(env.get("SAYSO_CONFIG", "").strip() or "sayso.yaml").expanduser()
    return _dotenv(config.parent / ".env") | env


def _dotenv(path: Path) -> dict[str, str]:
    try:
        # No interpolation, because a secret may well hold a "$".
        values = dotenv_values(path, encoding="utf-8-sig", interpolate=False)
    except UnicodeDecodeError:
        raise Invalid(f"{path}: is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Invalid(f"{path}: cannot be read: {error.strerror}") from None
    return {name: value for name, value in values.items() if value is not None}
