"""Where a ticket's page is."""


def ticket_url(public_url: str, ticket_id: str) -> str:
    return f"{public_url}/tickets/{ticket_id}"
