"""The parts of Slack's callbacks that sayso reads."""

from typing import Annotated

from pydantic import BaseModel, Field

Id = Annotated[str, Field(pattern=r"^[!-~]{1,100}$")]


class Named(BaseModel):
    id: Id


class Clicker(BaseModel):
    id: Id
    team_id: Id | None = None


class Container(BaseModel):
    channel_id: Id
    message_ts: Id


class Action(BaseModel):
    action_id: str
    value: Id
    action_ts: Id


class Click(BaseModel):
    team: Named | None = None
    """Where the app is installed, even if the person is from elsewhere."""
    enterprise: Named | None = None
    user: Clicker
    container: Container
    actions: tuple[Action]
    response_url: str = Field(default="", repr=False)

    @property
    def source_id(self) -> str:
        """The same when a request is replayed, and new for each press."""
        return f"{self.user.id}:{self.container.message_ts}:{self.actions[0].action_ts}"


class Event(BaseModel):
    type: str
    channel: Id
    user: Id | None = None
    bot_id: str | None = None
    ts: Id | None = None
    thread_ts: Id | None = None


class EventCallback(BaseModel):
    event_id: Id
    event: Event
