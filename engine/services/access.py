"""Turns a token, a sign-in link or a session into the actor that it stands for."""

from dataclasses import replace

from sayso.engine.services.context import Context
from sayso.engine.store import credentials
from sayso.engine.store.credentials import Credential, Kind
from sayso.engine.store.database import Transaction


class Access:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = context.database

    async def check(self, kind: Kind, secret: str) -> Credential | None:
        """None unless it is live. This uses nothing up, so a link preview does no harm."""
        now = self._context.clock()
        found = await self._database.read(lambda tx: credentials.find(tx, kind, secret, now))
        return found and replace(found, actor=self._context.directory.record(found.actor))

    async def issue(self, kind: Kind, actor: str, label: str = "") -> str:
        now = self._context.clock()
        return await self._database.write(lambda tx: credentials.issue(tx, kind, actor, now, label))

    async def sign_in(self, link: str, label: str) -> str | None:
        """Use up a link, and return the secret of a new session."""

        def work(tx: Transaction) -> str | None:
            now = self._context.clock()
            found = credentials.find(tx, Kind.LINK, link, now)
            if found is None or not credentials.revoke(tx, Kind.LINK, found.id, now):
                return None
            return credentials.issue(tx, Kind.SESSION, found.actor, now, label)

        return await self._database.write(work)

    async def sessions(self, actor: str) -> list[Credential]:
        return await self._database.read(lambda tx: self._sessions(tx, actor))

    async def end_session(self, actor: str, session_id: str) -> None:
        """Does nothing unless the session is the actor's own."""

        def work(tx: Transaction) -> None:
            if any(session.id == session_id for session in self._sessions(tx, actor)):
                credentials.revoke(tx, Kind.SESSION, session_id, self._context.clock())

        await self._database.write(work)

    def _sessions(self, tx: Transaction, actor: str) -> list[Credential]:
        names = self._context.directory.names_for(actor)
        return credentials.live(tx, Kind.SESSION, self._context.clock(), names)
