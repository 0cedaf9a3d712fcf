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
        # One that would break a release waits, since publishing a draft can mend that.
        waiting: Config | None = None
        async for changed in self._file.polls():
            try:
                if changed:
                    waiting = None
                    waiting = self._read()
                if waiting is None:
                    continue
                if fault := await engine.publishing.breakage(waiting):
                    if changed:
                        _refused(fault)
                    continue
                config, waiting = waiting, None
                connect(config)
                await engine.reconfigure(config)
            except Invalid as error:
                _refused(str(error))
            except Exception:
                waiting = None
                log.exception("Reloading the config met an unexpected error")
            else:
                log.info("Reloaded %s", self._settings.config)

    def _read(self) -> Config:
        config = read_config(self._settings)
        if not config.model_fields_set:
            raise Invalid(f"{self._settings.config}: is empty")
        return config


def _refused(cause: str) -> None:
    log.error("The config was not reloaded, and the last one stays in force.\n%s", cause)
