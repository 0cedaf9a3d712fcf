"""Tickets: work that is handed to a person or an agent. Nothing else in the engine imports this."""
