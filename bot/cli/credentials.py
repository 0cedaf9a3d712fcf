"""`token`, `session` and `login-link`. They work on the database, with or without a server."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from sayso.bot.cli import console
from sayso.bot.settings import ClientSettings, ServerSettings, environment
from sayso.engine.errors import NotFound
from sayso.engine.people import agent as agent_actor

if TYPE_CHECKING:
    from sayso.engine.store.database import Transaction

tokens = typer.Typer(name="token", help="Create, list and revoke API tokens.", no_args_is_help=True)
sessions = typer.Typer(name="session", help="List and revoke sign-ins.", no_args_is_help=True)

CredentialId = Annotated[str, typer.Argument(metavar="ID", help="As the list shows it.")]


@tokens.command("create")
def create_token(
    person: Annotated[
        str | None, typer.Option(metavar="EMAIL", help="It acts as this person, and can answer.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a script or an agent. It never answers.")
    ] = None,
) -> None:
    """Print a new token. It is shown only this once."""
    if (person is None) == (agent is None):
        raise typer.BadParameter("give either --person or --agent")
    with console.reporting():
        actor = _person(person) if person is not None else agent_actor(agent or "")
        console.result(_issue("token", actor))


@tokens.command("list")
def list_tokens() -> None:
    """List the tokens in force."""
    _list("token")


@tokens.command("revoke")
def revoke_token(token_id: CredentialId) -> None:
    """Revoke a token. The token itself also serves as its id."""
    _revoke("token", token_id)


@sessions.command("list")
def list_sessions() -> None:
    """List who is signed in to the pages."""
    _list("session")


@sessions.command("revoke")
def revoke_session(session_id: CredentialId) -> None:
    """Sign a browser out."""
    _revoke("session", session_id)


def login_link(email: Annotated[str, typer.Argument(help="Who signs in.")]) -> None:
    """Print a link that signs a person in once, within 15 minutes."""
    with console.reporting():
        settings = ClientSettings.read(environment())
        secret = _issue("link", _person(email))
        console.result(f"{settings.public_url or settings.server_url}/login/{secret}")


def _person(name: str) -> str:
    from sayso.bot.installation import read_config

    return read_config(ServerSettings.read(environment())).directory.person(name)


def _issue(kind: str, actor: str) -> str:
    from sayso.engine.store import credentials

    with _transaction() as tx:
        return credentials.issue(tx, credentials.Kind(kind), actor, datetime.now(UTC))


def _list(kind: str) -> None:
    from sayso.engine.store import credentials

    with console.reporting(), _transaction() as tx:
        found = credentials.live(tx, credentials.Kind(kind), datetime.now(UTC))
    rows = [
        (each.id, each.actor, f"{each.created_at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}")
        for each in found
    ]
    console.table([("ID", "FOR", "CREATED"), *rows])


def _revoke(kind: str, id_or_secret: str) -> None:
    from sayso.engine.store import credentials

    now = datetime.now(UTC)
    with console.reporting(), _transaction() as tx:
        by_secret = credentials.find(tx, credentials.Kind(kind), id_or_secret, now)
        credential_id = by_secret.id if by_secret else id_or_secret
        if not credentials.revoke(tx, credentials.Kind(kind), credential_id, now):
            raise NotFound(f"No {kind} in force has that id. See: sayso {kind} list")
    console.note(f"Revoked {kind} {credential_id}.")


@contextmanager
def _transaction() -> Iterator["Transaction"]:
    from sayso.bot.installation import open_database
    from sayso.engine.store.migrate import migrate

    with closing(open_database(ServerSettings.read(environment()))) as database:
        migrate(database)
        with database.writing() as tx:
            yield tx
