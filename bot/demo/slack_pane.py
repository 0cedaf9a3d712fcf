"""The simulated Slack, as one persona sees it and clicks in it."""

import html
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from sayso.bot.demo.cast import CAST, Persona
from sayso.bot.sandbox.slack import Message, SlackSimulator
from sayso.engine.errors import NotFound, Unavailable

_CONTROL = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


@dataclass(frozen=True)
class Line:
    message: Message
    private: bool

    @property
    def sent_at(self) -> datetime:
        # The visitor is at this machine, so its time zone is theirs.
        return datetime.fromtimestamp(float(self.message.ts), UTC).astimezone()


class SlackPane:
    def __init__(self, slack: SlackSimulator, channels: Mapping[str, str]) -> None:
        """`channels` has each channel's id by its name."""
        self._slack = slack
        self._channels = channels
        self._users = {each: slack.add_user(each.email, each.name) for each in CAST.values()}
        # A click can cross an edit. It then goes out from the old message, as it would in Slack.
        self._clickable: dict[str, Message] = {}
        for name, channel_id in channels.items():
            slack.add_channel(channel_id, name)

    def channels(self, viewer: Persona) -> dict[str, list[Line]]:
        return {name: self._lines(viewer, id_) for name, id_ in self._channels.items()}

    def click(self, persona: Persona, ts: str, label: str) -> None:
        message = self._clickable.get(ts)
        if message is None or label not in message.buttons:
            raise NotFound("No Slack message has that button.")
        if self._slack.click(self._users[persona], message, label) != 200:
            raise Unavailable("The simulated Slack got no answer from sayso. Try again.")

    def _lines(self, viewer: Persona, channel_id: str) -> list[Line]:
        shared = self._slack.messages(channel_id)
        self._clickable |= {message.ts: message for message in shared if message.buttons}
        lines = [Line(message, private=False) for message in shared]
        with self._slack.workspace.lock:
            lines += [
                Line(message, private=True)
                for to, message in self._slack.workspace.ephemeral
                if to == self._users[viewer].id and message.channel == channel_id
            ]
        return sorted(lines, key=lambda line: line.message.ts)


def spans(text_object: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """A `plain_text` or `mrkdwn` object as rich text spans. A date reads as its fallback."""
    text, end = text_object["text"], 0
    for control in _CONTROL.finditer(text) if text_object["type"] == "mrkdwn" else ():
        yield {"text": _decode(text[end : control.start()])}
        target, label = _decode(control[1]), _decode(control[2] or control[1])
        yield {"text": label} if target[0] in "!@#" else {"text": label, "url": target}
        end = control.end()
    yield {"text": _decode(text[end:])}


def _decode(text: str) -> str:
    # Slack knows these three entities and no others.
    return re.sub(r"&(?:amp|lt|gt);", lambda entity: html.unescape(entity[0]), text)
