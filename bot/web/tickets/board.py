"""A project's board, the full list behind each column, and what their buttons do."""

from dataclasses import dataclass

from starlette.responses import Response

from sayso.bot.web import address
from sayso.bot.web.filters import PAGE_SIZE
from sayso.bot.web.forms import Form
from sayso.bot.web.tickets.pages import office, render
from sayso.bot.web.tickets.sent import REFUSALS, Sent, key_of
from sayso.bot.web.visit import VIA, Visit
from sayso.engine.errors import InvalidFields, SaysoError
from sayso.engine.tickets.requests import BulkAssignment, NewTicket
from sayso.engine.tickets.services.tickets import TicketQuery

NOBODY = "nobody"
"""Not the empty choice, or a menu that was overlooked would take tickets from their assignees."""


@dataclass(frozen=True)
class Report:
    """Of a bulk assignment that could not change every ticket."""

    changed: int
    refusals: dict[str, str]


async def show(visit: Visit, sent: Sent | None = None, report: Report | None = None) -> Response:
    name = visit.path["name"]
    record = await office(visit).projects.get(visit.actor, name)
    return render(
        visit,
        "board",
        sent,
        record=record,
        columns=await office(visit).tickets.board(visit.actor, name),
        halted=await office(visit).references.halted(visit.actor, name),
        report=report,
        nobody=NOBODY,
    )


async def show_list(visit: Visit) -> Response:
    record = await office(visit).projects.get(visit.actor, visit.path["name"])
    status, cursor = (visit.request.query_params.get(key) or None for key in ("status", "cursor"))
    try:
        query = TicketQuery.parse({"project": record.project.name, "status": status})
        page = await office(visit).tickets.page(visit.actor, query, cursor=cursor, limit=PAGE_SIZE)
    except InvalidFields:
        raise address.no_such("page of this project's tickets") from None
    return render(
        visit,
        "list",
        None,
        record=record,
        page=page,
        halted=await office(visit).references.halted(visit.actor, record.project.name),
        status=query.status,
        cursor=cursor,
    )


async def open_ticket(visit: Visit) -> Response:
    form = visit.form
    try:
        request = NewTicket.parse({"project": visit.path["name"], **ticket_keys(form)})
        key = key_of(form, "ticket")
        record, _ = await office(visit).tickets.create(visit.actor, request, via=VIA, key=key)
    except REFUSALS as refusal:
        return await show(visit, Sent.refused("ticket", form, refusal))
    return visit.site.redirect(f"/tickets/{record.ticket.id}")


async def assign(visit: Visit) -> Response:
    form = visit.form
    await office(visit).projects.get(visit.actor, visit.path["name"])
    try:
        if not form.all("tickets"):
            raise InvalidFields.at("tickets", "tick the tickets to assign")
        assignee = None if form.required("assignee") == NOBODY else form["assignee"]
        request = BulkAssignment.parse({"tickets": form.all("tickets"), "assignee": assignee})
    except REFUSALS as refusal:
        return await show(visit, Sent.refused("bulk", form, refusal))
    results = await office(visit).tickets.assign_many(visit.actor, request, via=VIA)
    refusals = {key: _why(each) for key, each in results.items() if isinstance(each, SaysoError)}
    if not refusals:
        return visit.site.redirect(f"/projects/{visit.path['name']}")
    return await show(visit, report=Report(len(results) - len(refusals), refusals))


def ticket_keys(form: Form) -> dict[str, object]:
    """Of a new ticket, or a new child."""
    optional = {name: form.get(name) for name in ("description", "assignee")}
    return {"title": form.required("title"), **optional}


def _why(error: SaysoError) -> str:
    return " ".join(error.sentences().values()) if isinstance(error, InvalidFields) else str(error)
