"""The `sayso` command.

Commands import the server, the database and the chat SDKs only when they run, so that
`sayso ask` and `sayso --help` start quickly.
"""

from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from sayso.bot.cli import asking, credentials, database, doctor, files, mcp, publishing, serving

app = typer.Typer(
    name="sayso",
    help="Approvals for workflows, scripts and agents, in Slack, in Teams and on the web.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _panel(name: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=name)(command)


_panel(
    "Set up and serve",
    serving.demo,
    files.init,
    files.validate,
    files.manifest,
    serving.serve,
    doctor.doctor,
    publishing.publish,
)
_panel("Wait for a person", asking.ask, asking.run, mcp.mcp)
_panel("Access", credentials.login_link)
app.add_typer(database.db, rich_help_panel="Set up and serve")
app.add_typer(credentials.tokens, rich_help_panel="Access")
app.add_typer(credentials.sessions, rich_help_panel="Access")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"sayso {version('sayso')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    app(prog_name="sayso")
