"""What these pages share."""

from starlette.responses import Response

from sayso.bot.web.forms import new_key
from sayso.bot.web.tickets.sent import Sent
from sayso.bot.web.visit import Visit
from sayso.engine.tickets.services.office import TicketOffice
from sayso.engine.tickets.status import Status


def office(visit: Visit) -> TicketOffice:
    return visit.engine.extension(TicketOffice)


def render(visit: Visit, template: str, sent: Sent | None, **values: object) -> Response:
    sent = sent or Sent()
    return visit.render(
        f"tickets/{template}.html",
        sent.entry.status,
        sent=sent,
        key=new_key(),
        statuses=list(Status),
        may_open=visit.may_open,
        **values,
    )
