"""Everything that one Teams tenant holds: channels, people and messages."""

import itertools
import threading
import time
from copy import deepcopy
from dataclasses import dataclass, field

from sayso.bot.sandbox.teams import content
from sayso.bot.sandbox.teams.errors import ConnectorError, Json
from sayso.bot.sandbox.teams.people import Registration, User


@dataclass(frozen=True)
class Message:
    """A message as it was at one moment. Later edits and replies do not change it."""

    id: str
    channel_id: str
    root_id: str
    author: User | None
    """None for the bot."""
    text: str
    """Every character that a reader sees, the labels of buttons included."""
    card: Json | None
    edits: int
    replies: list["Message"]

    @property
    def buttons(self) -> list[str]:
        """The labels of the buttons that call the bot. Links are not among them."""
        return list(content.buttons(self.card or {}))

    @property
    def links(self) -> list[str]:
        return content.links(self.card or {})

    @property
    def thread_id(self) -> str:
        return f"{self.channel_id};messageid={self.root_id}"


@dataclass
class Post:
    """A message as it is now."""

    id: str
    root_id: str
    author: User | None
    activity: Json
    edits: int = 0
    views: dict[str, Json] = field(default_factory=dict)
    """Cards that one person sees in place of the stored one, by user id, until the next edit."""


@dataclass
class Conversation:
    """A channel, or the bot's chat with one person."""

    id: str
    name: str
    bot_is_member: bool
    personal: bool = False
    posts: dict[str, Post] = field(default_factory=dict)

    def post(self, message_id: str) -> Post:
        if message_id not in self.posts:
            raise ConnectorError("ActivityNotFoundInConversation")
        return self.posts[message_id]

    def snapshot(self, post: Post, viewer: User | None = None) -> Message:
        own_view = post.views.get(viewer.id) if viewer else None
        replies = (p for p in self.posts.values() if p.root_id == post.id and p is not post)
        return Message(
            id=post.id,
            channel_id=self.id,
            root_id=post.root_id,
            author=post.author,
            text=content.card_text(own_view) if own_view else content.visible_text(post.activity),
            card=deepcopy(own_view or content.card_of(post.activity)),
            edits=post.edits,
            replies=[self.snapshot(reply, viewer) for reply in replies],
        )

    def threads(self, viewer: User | None = None) -> list[Message]:
        return [self.snapshot(p, viewer) for p in self.posts.values() if p.id == p.root_id]


class Tenant:
    """Hold `lock` to use it: the server's thread and the callers' threads share it."""

    def __init__(self, bot: Registration) -> None:
        self.bot = bot
        self.lock = threading.RLock()
        self.users: dict[str, User] = {}
        self.conversations: dict[str, Conversation] = {}
        self._ids = itertools.count(time.time_ns() // 10**6)

    def add_post(
        self, to: Conversation, activity: Json, *, root_id: str = "", author: User | None = None
    ) -> Post:
        message_id = str(next(self._ids))
        post = to.posts[message_id] = Post(message_id, root_id or message_id, author, activity)
        return post

    def chat_with(self, user: User) -> Conversation:
        chat_id = user.id.replace("29:", "a:", 1)
        chat = Conversation(chat_id, user.name, user.personal_install, personal=True)
        return self.conversations.setdefault(chat_id, chat)

    def joined(self, conversation_id: str) -> Conversation:
        """A conversation in which the bot may act."""
        conversation = self.conversations.get(conversation_id)
        if conversation is None:
            raise ConnectorError("ConversationNotFound")
        if not conversation.bot_is_member:
            raise ConnectorError("BotNotInConversationRoster")
        return conversation

    def member(self, member_id: str) -> User:
        for user in self.users.values():
            if member_id in (user.id, user.object_id):
                return user
        raise ConnectorError("MemberNotFoundInConversation")
