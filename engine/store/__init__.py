"""Tables, queries and migrations. One code path serves SQLite and PostgreSQL."""
