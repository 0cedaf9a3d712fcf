from contextlib import closing

import pytest
import sqlalchemy as sa

from sayso.engine.store import people
from sayso.engine.store.database import Database, DatabaseFault
from sayso.engine.store.migrate import migrate
from sayso.engine.store.tables import DISABLED
from tests.support.databases import on_both_databases
from tests.support.server import ANA, BO

pytestmark = on_both_databases


def test_a_prepared_statement_that_fails_is_a_fault_that_undoes_its_transaction(database_url):
    def fail(spoil):
        with database.writing() as tx:
            people.disable(tx, ANA)
            spoil(tx)
            tx.insert(DISABLED, {"person": BO})

    with closing(Database(database_url)) as database:
        migrate(database)
        with pytest.raises(DatabaseFault) as clash:
            fail(lambda tx: people.disable(tx, BO))
        with pytest.raises(DatabaseFault):
            fail(lambda tx: tx.connection.connection.dbapi_connection.close())

        with database.writing() as tx:
            people.disable(tx, BO)
        with database.reading() as tx:
            assert list(tx.connection.scalars(sa.select(DISABLED))) == [BO]
        assert BO not in clash.value.cause
