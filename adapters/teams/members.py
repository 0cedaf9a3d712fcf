"""Who sent an activity. It carries only ids, so the rest comes from the channel's roster."""

import asyncio
import logging

from pydantic import AliasChoices, Field, ValidationError

from sayso.adapters.teams.activity import Activity, WireModel
from sayso.adapters.teams.cache import Clock, ExpiringCache
from sayso.adapters.teams.connector import Connector
from sayso.adapters.teams.settings import NAME
from sayso.adapters.teams.threads import channel_in
from sayso.engine.ports import Account, Permanent, Standing, TryLater

log = logging.getLogger(__name__)

LIFETIME = 300


class _Member(WireModel):
    object_id: str = Field(validation_alias=AliasChoices("aadObjectId", "objectId"))
    tenant_id: str
    email: str = ""
    user_principal_name: str = ""
    user_role: str = "user"


class Members:
    def __init__(
        self, connector: Connector, tenant_id: str, clock: Clock, *, timeout: float
    ) -> None:
        self._connector = connector
        self._tenant_id = tenant_id
        self._timeout = timeout
        self._known = ExpiringCache[Account](LIFETIME, clock)

    async def sender_of(self, activity: Activity) -> Account:
        """Never raises, and never uses the display name, which anyone may share."""
        sender = activity.sender
        if sender.is_bot:
            return Account(NAME, sender.id, Standing.BOT)
        if not sender.aad_object_id:
            return Account(NAME, sender.id, Standing.OUTSIDER)
        object_id = sender.aad_object_id.lower()
        if known := self._known.get(object_id):
            return known
        member = await self._look_up(activity)
        if member is None or member.object_id.lower() != object_id:
            return Account(NAME, object_id, Standing.LOOKUP_FAILED)
        account = self._account(member)
        self._known.put(object_id, account)
        return account

    async def _look_up(self, activity: Activity) -> _Member | None:
        channel_id = channel_in(activity.conversation.id)
        try:
            # One limit for the whole look-up, which may have to sign in first.
            async with asyncio.timeout(self._timeout):
                found = await self._connector.member(channel_id, activity.sender.id)
            return _Member.model_validate(found)
        except (TryLater, Permanent) as error:
            cause = str(error)
        except TimeoutError:
            cause = "Teams did not answer in time."
        except ValidationError:
            cause = "Teams did not say who they are and which tenant they belong to."
        log.warning("Could not look up a member of Teams channel %s: %s", channel_id, cause)
        return None

    def _account(self, member: _Member) -> Account:
        object_id, role = member.object_id.lower(), member.user_role.lower()
        if member.tenant_id.lower() != self._tenant_id or role not in ("user", "guest"):
            # Another organisation can put any address on its people, so none is passed on.
            return Account(NAME, object_id, Standing.OUTSIDER)
        if role == "guest" or "#ext#" in member.user_principal_name.lower():
            # A guest's sign-in name here is made up by Entra, and is nobody's address.
            return Account(NAME, object_id, Standing.GUEST, _distinct(member.email))
        addresses = _distinct(member.email, member.user_principal_name)
        return Account(NAME, object_id, Standing.MEMBER, addresses)


def _distinct(*addresses: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, addresses)))
