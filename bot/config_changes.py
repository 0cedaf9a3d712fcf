"""Follows `sayso.yaml` while the server runs."""

import logging
from collections.abc import Callable

from sayso.bot.file_watch import FileWatch
from sayso.bot.installation import read_config
from sayso.bot.settings import ServerSettings
from sayso.engine.config import Config
from sayso.engine.errors import Invalid
from sayso.engine.services.engine import Engine

log = logging.getLogger(__name__)


class ConfigChanges:
    def __init__(self, settings: ServerSettings) -> None:
        """Make it before the config is first read."""
        self._settings = settings
        self._file = FileWatch(settings.config)

    async def follow(self, engine: Engine, connect: Callable[[Config], None]) -> None:
        """Until cancelled. `connect` raises `Invalid` if what the config names cannot be used."""
        publishing = engine.publishing
        async for changed in self._file.polls():
            try:
                if changed:
                    publishing.waiting_config = None
                config = self._read() if changed else publishing.waiting_config
                if config is None:
                    continue
                fault = await publishing.breakage(config)
                publishing.waiting_config = config if fault else None
                if fault is None:
                    connect(config)
                    await engine.reconfigure(config)
                    log.info("Reloaded %s", self._settings.config)
                elif changed:
                    await engine.reconfigure(engine.context.config.with_gates_of(config))
                    _refused(fault)
            except Invalid as error:
                _refused(str(error))
            except Exception:
                publishing.waiting_config = None
                log.exception("Reloading the config met an unexpected error")

    def _read(self) -> Config:
        config = read_config(self._settings)
        if not config.model_fields_set:
            raise Invalid(f"{self._settings.config}: is empty")
        return config


def _refused(cause: str) -> None:
    log.error("The config was not reloaded, and the last one stays in force.\n%s", cause)
