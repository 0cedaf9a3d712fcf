"""Queries for projects, tickets and the work on them."""
