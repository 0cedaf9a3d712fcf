"""The webhook connections of the config that is in force."""

from collections.abc import Mapping

from sayso.adapters.webhooks.connection import WebhookConnection
from sayso.engine.config import Config, ConnectionConfig


class Connections:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self.current: dict[str, WebhookConnection] = {}
        # One that was replaced may have a call under way, so it stays open.
        self._ever: list[tuple[str, ConnectionConfig, WebhookConnection]] = []

    @property
    def secrets(self) -> list[str]:
        return [secret for *_, connection in self._ever for secret in connection.secrets]

    def follow(self, config: Config) -> None:
        """Raises `Invalid`, and changes nothing, if one of them cannot be used."""
        wanted = {name: self._open(name, entry) for name, entry in config.connections.items()}
        self.current.clear()
        self.current.update(wanted)

    async def aclose(self) -> None:
        for *_, connection in self._ever:
            await connection.aclose()

    def _open(self, name: str, entry: ConnectionConfig) -> WebhookConnection:
        for its_name, its_entry, connection in self._ever:
            if (its_name, its_entry) == (name, entry):
                return connection
        connection = WebhookConnection(name, entry, self._env)
        self._ever.append((name, entry, connection))
        return connection
