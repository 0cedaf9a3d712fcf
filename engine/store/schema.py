"""Every table, for whatever must miss none."""

from sayso.engine.store.ticket_tables import TICKETS

SCHEMA = TICKETS.metadata
