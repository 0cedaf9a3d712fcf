"""The routes of projects, tickets and agents' work on them."""

from sayso.bot.api.tickets import projects, recovery, thread, tickets

OPERATIONS = (*projects.OPERATIONS, *tickets.OPERATIONS, *thread.OPERATIONS, *recovery.OPERATIONS)
