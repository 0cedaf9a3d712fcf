"""Brings a database up to this version's schema."""

from pathlib import Path

import sqlalchemy as sa
from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from sayso.engine.errors import Invalid
from sayso.engine.store.database import Database

VERSION_TABLE = "sayso_version"


def alembic_config(connection: sa.Connection) -> Config:
    config = Config(attributes={"connection": connection})
    folder = str(Path(__file__).parent / "migrations")
    config.set_main_option("script_location", folder.replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """All or nothing, and safe to call from several processes at once."""
    with database.writing() as transaction:
        connection = transaction.connection
        transaction.take_turns(VERSION_TABLE)
        config = alembic_config(connection)
        context = MigrationContext.configure(connection, opts={"version_table": VERSION_TABLE})
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if (current := context.get_current_revision()) and current not in known:
            raise Invalid(
                f"This database was written by a newer sayso (format {current}). Upgrade sayso."
            )
        command.upgrade(config, "head")
