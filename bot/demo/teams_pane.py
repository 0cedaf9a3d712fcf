"""The simulated Teams, as one persona sees it, clicks and types in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from sayso.bot.demo.cast import CAST, Persona
from sayso.bot.sandbox.teams import Message, TeamsSimulator
from sayso.engine.errors import Invalid, NotFound, Unavailable

MAX_REPLY = 2000

_MENTION = re.compile(r"^@sayso\b\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Thread:
    message: Message
    notice: str | None
    """What the viewer was told when they last pressed one of its buttons."""


class TeamsPane:
    def __init__(self, teams: TeamsSimulator, channels: Mapping[str, str]) -> None:
        """`channels` has each channel's id by its name."""
        self._teams = teams
        self._channels = channels
        self._users = {each: teams.add_user(each.email, each.name) for each in CAST.values()}
        # A click can cross an edit. It then goes out from the old card, as it would in Teams.
        self._clickable: dict[str, Message] = {}
        # Teams stores no notice: the client shows it, until the card is next edited.
        self._notices: dict[tuple[Persona, str, int], str] = {}
        for name, channel_id in channels.items():
            teams.add_channel(channel_id, name)

    def channels(self, viewer: Persona) -> dict[str, list[Thread]]:
        return {name: self._threads(viewer, id_) for name, id_ in self._channels.items()}

    def private_chat(self, viewer: Persona) -> list[str]:
        return self._teams.private_messages(self._users[viewer])

    def say(self, persona: Persona, channel: str, text: str) -> None:
        self._teams.say(self._users[persona], self._channels[channel], text)

    def click(self, persona: Persona, message_id: str, label: str) -> None:
        message = self._clickable.get(message_id)
        if message is None or label not in message.buttons:
            raise NotFound("No Teams card has that button.")
        result = self._teams.click(self._users[persona], message, label)
        if result.card is None:
            self._notices[persona, message.id, self._find(message_id).edits] = result.text

    def reply(self, persona: Persona, message_id: str, text: str) -> None:
        words, mentions = _MENTION.subn("", text.strip())
        if not (words or mentions) or len(text) > MAX_REPLY:
            raise Invalid(f"A reply needs some text, and at most {MAX_REPLY} characters.")
        user, thread = self._users[persona], self._find(message_id)
        if self._teams.reply(user, thread, words, mention=bool(mentions)).status != 200:
            raise Unavailable("The simulated Teams got no answer from sayso. Try again.")

    def _threads(self, viewer: Persona, channel_id: str) -> list[Thread]:
        messages = self._teams.messages(channel_id, viewer=self._users[viewer])
        self._clickable |= {message.id: message for message in messages if message.buttons}
        return [Thread(each, self._notices.get((viewer, each.id, each.edits))) for each in messages]

    def _find(self, message_id: str) -> Message:
        for channel_id in self._channels.values():
            for message in self._teams.messages(channel_id):
                if message.id == message_id:
                    return message
        raise NotFound("No Teams thread has that id.")
