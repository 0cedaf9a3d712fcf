"""Logging, with secrets taken out of every line whichever library wrote it."""

import logging
import re
from collections.abc import Callable, Iterable

from sayso.engine.store.credentials import SECRET_PATTERN

Secrets = Callable[[], Iterable[str]]

_SHAPES = (SECRET_PATTERN, r"eyJ[\w-]+\.[\w-]+\.[\w-]*", r"(?<=Bearer )[\w.~+/=-]+")
# These log whole URLs and payloads at their lower levels.
_TALKATIVE = (
    "alembic",
    "authlib",
    "dbos",
    "httpx2",
    "mcp",
    "openai",
    "slack_bolt",
    "slack_sdk",
    "uvicorn",
)


class RedactingFormatter(logging.Formatter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        known = sorted(filter(None, self._secrets()), key=len, reverse=True)
        pattern = "|".join([*map(re.escape, known), *_SHAPES])
        return re.sub(pattern, "[secret]", super().format(record))


def configure_logging(secrets: Secrets = tuple, level: int = logging.INFO) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(secrets))
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _TALKATIVE:
        logging.getLogger(name).setLevel(logging.WARNING)
