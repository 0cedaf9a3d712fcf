"""The part of Block Kit that the simulator accepts, with Slack's documented limits."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from sayso.bot.sandbox.slack.errors import ApiError

# Slack does not document this total. It is the smallest size at which users report a refusal.
MAX_BLOCKS_SIZE = 11_300

Id = Annotated[str, Field(min_length=1, max_length=255)]
Url = Annotated[str, Field(pattern=r"^\w+:\S+$", max_length=3000)]


def check_blocks(blocks: Any) -> None:
    """Raise the error that Slack gives for these blocks in a message, if any."""
    if not isinstance(blocks, list):
        raise ApiError("invalid_blocks_format")
    try:
        _unique("block_id", (block.block_id for block in _BLOCKS.validate_python(blocks)))
    except ValidationError as error:
        raise _invalid(
            f"{problem['msg']} [json-pointer:/blocks/{'/'.join(map(str, problem['loc']))}]"
            for problem in error.errors()
        ) from None
    except ValueError as error:
        raise _invalid([str(error)]) from None
    if len(json.dumps(blocks, ensure_ascii=False, separators=(",", ":"))) > MAX_BLOCKS_SIZE:
        raise ApiError("msg_blocks_too_long")


def _invalid(problems: Iterable[str]) -> ApiError:
    return ApiError(
        "invalid_blocks", response_metadata={"messages": [f"[ERROR] {p}" for p in problems]}
    )


def _unique(name: str, ids: Iterable[str | None]) -> None:
    given = [id_ for id_ in ids if id_ is not None]
    if len(given) != len(set(given)):
        raise ValueError(f"{name} must be unique")


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class TextObject(Strict):
    text: str = Field(min_length=1, max_length=3000)

    def at_most(self, limit: int) -> None:
        if len(self.text) > limit:
            raise ValueError(f"must be less than {limit + 1} characters")


class PlainText(TextObject):
    type: Literal["plain_text"]
    emoji: bool = True


class Mrkdwn(TextObject):
    type: Literal["mrkdwn"]
    verbatim: bool = False


Text = Annotated[PlainText | Mrkdwn, Field(discriminator="type")]


class Button(Strict):
    type: Literal["button"]
    text: PlainText
    action_id: Id | None = None
    value: str | None = Field(default=None, min_length=1, max_length=2000)
    url: Url | None = None
    style: Literal["primary", "danger"] | None = None
    accessibility_label: str | None = Field(default=None, max_length=75)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.text.at_most(75)
        return self


class Block(Strict):
    block_id: Id | None = None


class Divider(Block):
    type: Literal["divider"]


class Header(Block):
    type: Literal["header"]
    text: PlainText

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.text.at_most(150)
        return self


class Section(Block):
    type: Literal["section"]
    text: Text | None = None
    fields: list[Text] = Field(default=[], min_length=1, max_length=10)
    accessory: Button | None = None
    expand: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.text or self.fields):
            raise ValueError("must define either `text` or `fields`")
        for field in self.fields:
            field.at_most(2000)
        return self


class Context(Block):
    type: Literal["context"]
    elements: list[Text] = Field(min_length=1, max_length=10)


class Actions(Block):
    type: Literal["actions"]
    elements: list[Button] = Field(min_length=1, max_length=25)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _unique("action_id", (element.action_id for element in self.elements))
        return self


class Span(Strict):
    style: dict[Literal["bold", "italic", "strike", "code"], bool] = {}


class TextSpan(Span):
    type: Literal["text"]
    text: str = Field(min_length=1)


class LinkSpan(Span):
    type: Literal["link"]
    url: Url
    text: str | None = Field(default=None, min_length=1)


class EmojiSpan(Span):
    type: Literal["emoji"]
    name: str


class UserSpan(Span):
    type: Literal["user"]
    user_id: str


class BroadcastSpan(Span):
    type: Literal["broadcast"]
    range: Literal["here", "channel", "everyone"]


class Paragraph(Strict):
    type: Literal["rich_text_section", "rich_text_quote", "rich_text_preformatted"]
    elements: list[
        Annotated[
            TextSpan | LinkSpan | EmojiSpan | UserSpan | BroadcastSpan, Field(discriminator="type")
        ]
    ] = Field(min_length=1)


class RichText(Block):
    type: Literal["rich_text"]
    elements: list[Paragraph] = Field(min_length=1)


AnyBlock = Annotated[
    Actions | Context | Divider | Header | RichText | Section, Field(discriminator="type")
]
_BLOCKS: TypeAdapter[list[AnyBlock]] = TypeAdapter(Annotated[list[AnyBlock], Field(max_length=50)])
