"""Everything that the simulated workspace holds."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from functools import cached_property

from sayso.bot.sandbox.slack.reading import Json, Reading

TEAM_ID = "T0SANDBOX"
APP_ID = "A0SAYSO"
BOT_ID = "B0SAYSO"
BOT_USER_ID = "U0SAYSO"
SCOPES = frozenset(
    {
        "app_mentions:read",
        "channels:history",
        "channels:read",
        "chat:write",
        "groups:history",
        "groups:read",
        "users:read",
        "users:read.email",
    }
)


@dataclass
class User:
    """An account. Change a field to change what Slack says of it."""

    id: str
    email: str | None
    name: str
    team_id: str = TEAM_ID
    enterprise_id: str | None = None
    guest: bool = False
    bot: bool = False
    deactivated: bool = False


@dataclass(frozen=True)
class Message:
    """A message as it was at one moment."""

    channel: str
    ts: str
    author: str
    fallback: str
    """The top-level `text`, as sent."""
    blocks: list[Json] = field(default_factory=list)
    metadata: Json | None = None
    thread_ts: str | None = None
    edits: int = 0

    @property
    def text(self) -> str:
        """All that a reader sees."""
        return "\n".join(self.reading.lines)

    @property
    def buttons(self) -> list[str]:
        """The labels of the buttons that do more than open a link."""
        return [button.label for button in self.reading.buttons if "url" not in button.element]

    @property
    def links(self) -> dict[str, str]:
        return self.reading.links

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.fallback, self.blocks)

    def to_json(self, *, with_metadata: bool = True) -> Json:
        optional = {
            "blocks": self.blocks,
            "thread_ts": self.thread_ts,
            "metadata": with_metadata and self.metadata,
        }
        return {
            "type": "message",
            "ts": self.ts,
            "user": self.author,
            "text": self.fallback,
            **({"bot_id": BOT_ID, "app_id": APP_ID} if self.author == BOT_USER_ID else {}),
            **{key: value for key, value in optional.items() if value},
        }


@dataclass
class Channel:
    id: str
    name: str
    bot_is_member: bool
    private: bool = False
    archived: bool = False
    messages: dict[str, Message] = field(default_factory=dict)
    """By `ts`, oldest first, with the replies in threads."""


@dataclass
class ResponseUrl:
    user: str
    message: Message
    uses_left: int = 5


class Workspace:
    """Hold `lock` to read or change anything here: the API and its driver are on two threads."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.bot_token = f"xoxb-sandbox-{secrets.token_hex(12)}"
        self.app_token = f"xapp-sandbox-{secrets.token_hex(12)}"
        self.signing_secret = secrets.token_hex(16)
        self.enterprise_id: str | None = None
        self.scopes = set(SCOPES)
        self.page_size = 100
        """The most messages in one page of history, whatever the caller asks for."""
        self.channels: dict[str, Channel] = {}
        self.users = {BOT_USER_ID: User(BOT_USER_ID, None, "sayso", bot=True)}
        self.response_urls: dict[str, ResponseUrl] = {}
        self.ephemeral: list[tuple[str, Message]] = []
        self.notified: list[str] = []
        self._last_ts = 0

    def next_ts(self) -> str:
        with self.lock:
            self._last_ts = max(self._last_ts + 1, time.time_ns() // 1000)
            seconds, microseconds = divmod(self._last_ts, 10**6)
        return f"{seconds}.{microseconds:06}"

    def save(self, message: Message) -> Message:
        with self.lock:
            self.channels[message.channel].messages[message.ts] = message
        return message
