"""The Web API's methods: arguments in, a JSON body or an `ApiError` out."""

import base64
import json
import re
from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from typing import Any

from sayso.bot.sandbox.slack.blockkit import check_blocks
from sayso.bot.sandbox.slack.errors import ApiError
from sayso.bot.sandbox.slack.reading import Json, Reading
from sayso.bot.sandbox.slack.workspace import (
    BOT_ID,
    BOT_USER_ID,
    TEAM_ID,
    Channel,
    Message,
    Workspace,
)

# The other methods ignore a JSON body.
READS_JSON = frozenset({"auth.test", "chat.postMessage", "chat.postEphemeral", "chat.update"})
MAX_POSTED_TEXT = 40_000
MAX_UPDATED_TEXT = 4_000


class WebApi:
    def __init__(self, workspace: Workspace, issue_socket_url: Callable[[], str]) -> None:
        self._workspace = workspace
        self._methods: dict[str, Callable[[Json], Json]] = {
            "apps.connections.open": lambda _: {"url": issue_socket_url()},
            "auth.test": self._auth_test,
            "chat.postEphemeral": self._post_ephemeral,
            "chat.postMessage": self._post_message,
            "chat.update": self._update,
            "conversations.history": self._history,
            "conversations.info": self._channel_info,
            "users.info": self._user_info,
        }

    def call(self, method: str, token: str | None, args: Json) -> Json:
        try:
            if method not in self._methods:
                raise ApiError("unknown_method", req_method=method)
            with self._workspace.lock:
                self._authenticate(method, token)
                return {"ok": True, **self._methods[method](args)}
        except ApiError as error:
            return error.body

    def respond(self, key: str, args: Json) -> None:
        """Handle a POST to a click's `response_url`."""
        with self._workspace.lock:
            url = self._workspace.response_urls.get(key)
            if url is None or url.uses_left == 0:
                raise ApiError("used_url" if url else "invalid_token")
            url.uses_left -= 1
            channel = self._channel({"channel": url.message.channel})
            response = self._compose(channel, args)
            # Unless told otherwise, a response takes the place of the message that was clicked.
            if args.get("replace_original", True):
                self._workspace.save(replace(response, ts=url.message.ts))
            elif args.get("response_type") == "in_channel":
                self._workspace.save(response)
            else:
                self._workspace.ephemeral.append((url.user, response))

    def _authenticate(self, method: str, token: str | None) -> None:
        bot, app = self._workspace.bot_token, self._workspace.app_token
        if not token:
            raise ApiError("not_authed")
        if token not in (bot, app):
            raise ApiError("invalid_auth")
        if token != (app if method.startswith("apps.") else bot):
            raise ApiError("not_allowed_token_type")

    def _need(self, scope: str) -> None:
        granted = self._workspace.scopes
        if scope not in granted:
            raise ApiError("missing_scope", needed=scope, provided=",".join(sorted(granted)))

    def _channel(self, args: Json) -> Channel:
        channel = self._workspace.channels.get(str(args.get("channel")))
        if channel is None or (channel.private and not channel.bot_is_member):
            raise ApiError("channel_not_found")
        return channel

    def _writable_channel(self, args: Json) -> Channel:
        self._need("chat:write")
        channel = self._channel(args)
        if channel.archived:
            raise ApiError("is_archived")
        if not channel.bot_is_member:
            raise ApiError("not_in_channel")
        return channel

    def _compose(self, channel: Channel, args: Json) -> Message:
        text = str(args.get("text") or "")[:MAX_POSTED_TEXT]
        blocks = _structured(args.get("blocks") or [], "invalid_blocks_format")
        check_blocks(blocks)
        if not (text or blocks):
            raise ApiError("no_text")
        link_names = _flag(args.get("link_names")) or args.get("parse") == "full"
        self._workspace.notified += Reading.of(text, blocks, link_names=link_names).notified
        ts = self._workspace.next_ts()
        return Message(
            channel.id, ts, BOT_USER_ID, text, blocks, _metadata(args), args.get("thread_ts")
        )

    def _auth_test(self, _: Json) -> Json:
        enterprise = self._workspace.enterprise_id
        return {
            "team": "Sandbox",
            "team_id": TEAM_ID,
            "user": "sayso",
            "user_id": BOT_USER_ID,
            "bot_id": BOT_ID,
            "is_enterprise_install": False,
            **({"enterprise_id": enterprise} if enterprise else {}),
        }

    def _post_message(self, args: Json) -> Json:
        message = self._workspace.save(self._compose(self._writable_channel(args), args))
        return {"channel": message.channel, "ts": message.ts, "message": message.to_json()}

    def _post_ephemeral(self, args: Json) -> Json:
        channel = self._writable_channel(args)
        if args.get("user") not in self._workspace.users:
            raise ApiError("user_not_in_channel")
        message = self._compose(channel, args)
        self._workspace.ephemeral.append((args["user"], message))
        return {"message_ts": message.ts}

    def _update(self, args: Json) -> Json:
        channel = self._writable_channel(args)
        ts = args.get("ts")
        old = channel.messages.get(ts) if isinstance(ts, str) else None
        if old is None:
            raise ApiError("message_not_found")
        if old.author != BOT_USER_ID:
            raise ApiError("cant_update_message")
        if len(str(args.get("text", ""))) > MAX_UPDATED_TEXT:
            raise ApiError("msg_too_long")
        new = self._compose(channel, args)
        message = replace(
            old,
            fallback=new.fallback,
            blocks=new.blocks,
            metadata=new.metadata or old.metadata,
            edits=old.edits + 1,
        )
        self._workspace.save(message)
        return {"channel": channel.id, "ts": ts, "text": new.fallback, "message": message.to_json()}

    def _history(self, args: Json) -> Json:
        channel = self._channel(args)
        self._need("groups:history" if channel.private else "channels:history")
        if not channel.bot_is_member:
            raise ApiError("not_in_channel")
        oldest = _number(args.get("oldest", "0"), "invalid_ts_oldest")
        limit = int(_number(args.get("limit", "100"), "invalid_arguments"))
        newest = _read_cursor(args["cursor"]) if args.get("cursor") else Decimal("Infinity")
        matching = [
            message
            for message in reversed(channel.messages.values())
            if message.thread_ts is None and oldest < Decimal(message.ts) <= newest
        ]
        size = min(limit, self._workspace.page_size)
        page, rest = matching[:size], matching[size:]
        cursor = base64.b64encode(f"next_ts:{rest[0].ts}".encode()).decode() if rest else ""
        with_metadata = _flag(args.get("include_all_metadata"))
        return {
            "messages": [message.to_json(with_metadata=with_metadata) for message in page],
            "has_more": bool(rest),
            **({"response_metadata": {"next_cursor": cursor}} if rest else {}),
        }

    def _channel_info(self, args: Json) -> Json:
        channel = self._channel(args)
        self._need("groups:read" if channel.private else "channels:read")
        return {
            "channel": {
                "id": channel.id,
                "name": channel.name,
                "is_private": channel.private,
                "is_archived": channel.archived,
                "is_member": channel.bot_is_member,
            }
        }

    def _user_info(self, args: Json) -> Json:
        self._need("users:read")
        user = self._workspace.users.get(str(args.get("user")))
        if user is None:
            raise ApiError("user_not_found")
        profile = {"real_name": user.name, "display_name": user.name}
        if user.email and "users:read.email" in self._workspace.scopes:
            profile["email"] = user.email
        grid = {"id": user.id, "enterprise_id": user.enterprise_id, "teams": [user.team_id]}
        return {
            "user": {
                "id": user.id,
                "team_id": user.team_id,
                "name": user.name,
                "deleted": user.deactivated,
                "is_bot": user.bot,
                "is_restricted": user.guest,
                "is_ultra_restricted": False,
                "profile": profile,
                **({"enterprise_user": grid} if user.enterprise_id else {}),
            }
        }


def _flag(value: object) -> bool:
    return value in (True, "1", "true")


def _number(value: str, error: str) -> Decimal:
    try:
        return Decimal(value)
    except InvalidOperation:
        raise ApiError(error) from None


def _read_cursor(cursor: str) -> Decimal:
    try:
        position = base64.b64decode(cursor, validate=True).decode()
    except ValueError:
        raise ApiError("invalid_cursor") from None
    return _number(position.removeprefix("next_ts:"), "invalid_cursor")


def _structured(value: Any, error: str) -> Any:
    """In a form or a query, a structured argument is a string of JSON."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except ValueError:
        raise ApiError(error) from None


def _metadata(args: Json) -> Json | None:
    metadata = _structured(args.get("metadata"), "invalid_metadata_format")
    # Slack posts the message all the same, and drops metadata that it does not like.
    valid = (
        isinstance(metadata, dict)
        and re.fullmatch(r"\w+", str(metadata.get("event_type", "")))
        and isinstance(metadata.get("event_payload"), dict)
    )
    return metadata if valid else None
