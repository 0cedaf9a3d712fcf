"""A press of Approve or Reject: find out who, hand it to the engine, and tell them the rest."""

import asyncio
import logging

from sayso.adapters.slack.api import Done, SlackApi
from sayso.adapters.slack.background import Background
from sayso.adapters.slack.card import ACTIONS
from sayso.adapters.slack.directory import Directory
from sayso.adapters.slack.payloads import Click
from sayso.adapters.slack.settings import NAME
from sayso.adapters.slack.text import notice
from sayso.engine.answers import Answer
from sayso.engine.errors import SaysoError
from sayso.engine.ports import Account, MessageRef, Standing
from sayso.engine.services.desk import ChatDesk, ReplyKind

log = logging.getLogger(__name__)

# Slack shows an error unless a click is acknowledged within 3 seconds.
LOOKUP_SECONDS = 2.0
ACK_SECONDS = 2.3


class Clicks:
    def __init__(
        self, api: SlackApi, directory: Directory, desk: ChatDesk, background: Background
    ) -> None:
        self._api = api
        self._directory = directory
        self._desk = desk
        self._background = background

    async def handle(self, click: Click) -> None:
        """Return once the answer is committed or refused, which is when to acknowledge it."""
        loop = asyncio.get_running_loop()
        ack_by = loop.time() + ACK_SECONDS
        account = await self._identify(click)
        if account is None:
            log.warning("Ignored a click from a Slack workspace that the bot token is not for.")
            return
        [action] = click.actions
        reply = await self._desk.answer(
            action.value,
            Answer.parse({"outcome": ACTIONS[action.action_id].value}),
            account=account,
            message=MessageRef(click.container.channel_id, click.container.message_ts),
            source_id=click.source_id,
        )
        if reply.kind is not ReplyKind.DECIDED and not reply.repeat:
            # The reason should be there when the button stops spinning, but never make it late.
            telling = self._background.start(self._tell(click, reply.text))
            await asyncio.wait([telling], timeout=max(0, ack_by - loop.time()))

    async def _identify(self, click: Click) -> Account | None:
        user = click.user
        team_id = click.team.id if click.team else user.team_id
        enterprise_id = click.enterprise.id if click.enterprise else None
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                if not (await self._directory.installation()).includes(team_id, enterprise_id):
                    return None
                return await self._directory.account(user.id, team_id=user.team_id)
        except (SaysoError, TimeoutError) as error:
            cause = str(error) or "Slack did not answer in time."
            log.warning("Could not look up Slack user %s. %s", user.id, cause)
            return Account(NAME, user.id, Standing.LOOKUP_FAILED)

    async def _tell(self, click: Click, text: str) -> None:
        message = notice(text)
        # Without `replace_original`, the reply would take the place of the shared card.
        private = {"response_type": "ephemeral", "replace_original": False}
        try:
            await self._api.respond(click.response_url, message | private)
        except SaysoError:
            to = {"channel": click.container.channel_id, "user": click.user.id}
            try:
                await self._api.call("chat.postEphemeral", Done, **to, **message)
            except SaysoError as error:
                log.warning("Could not answer the click of Slack user %s. %s", to["user"], error)
