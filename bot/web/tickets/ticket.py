"""A ticket's page, and what its buttons do, apart from those of recovery."""

from starlette.responses import Response

from sayso.bot.downloads import artifact_download
from sayso.bot.web.tickets.board import ticket_keys
from sayso.bot.web.tickets.pages import office, render
from sayso.bot.web.tickets.sent import REFUSALS, Sent, amended, changes, key_of
from sayso.bot.web.tickets.thread import read_thread
from sayso.bot.web.visit import VIA, Visit
from sayso.engine.tickets.repairs import RepairCheck
from sayso.engine.tickets.requests import NewChild, NewComment, TicketChange


async def show(
    visit: Visit, sent: Sent | None = None, check: RepairCheck | None = None
) -> Response:
    detail = await office(visit).tickets.detail(visit.actor, visit.path["id"])
    thread = await read_thread(visit, detail.ticket.id)
    fault = await office(visit).threads.problem(visit.actor, detail.ticket.id)
    return render(visit, "ticket", sent, detail=detail, thread=thread, fault=fault, check=check)


async def edit(visit: Visit) -> Response:
    return await _change(visit, "text", changes(visit.form, "title", "description"))


async def change(visit: Visit) -> Response:
    keys = changes(visit.form, "status", "assignee", "blocked_by")
    if "blocked_by" in keys:
        record = await office(visit).tickets.get(visit.actor, visit.path["id"])
        keys["blocked_by"] = amended(visit.form, "blocked_by", (b.key for b in record.blockers))
    return await _change(visit, "details", keys)


async def assign_again(visit: Visit) -> Response:
    """An agent whose work was ended then starts anew."""
    try:
        request = TicketChange.parse({"assignee": visit.form.required("assignee")})
        await office(visit).tickets.change(visit.actor, visit.path["id"], request, via=VIA)
    except REFUSALS as refusal:
        return await show(visit, Sent.of_a_button(refusal))
    return back(visit, "#work")


async def add_child(visit: Visit) -> Response:
    form, tickets = visit.form, office(visit).tickets
    try:
        keys = ticket_keys(form) | {"blocks_parent": form.ticked("blocks_parent")}
        request, key = NewChild.parse(keys), key_of(form, "child")
        await tickets.create_child(visit.actor, visit.path["id"], request, via=VIA, key=key)
    except REFUSALS as refusal:
        return await show(visit, Sent.refused("child", form, refusal))
    return back(visit, "#children")


async def comment(visit: Visit) -> Response:
    form, conversation = visit.form, office(visit).conversation
    try:
        request, key = NewComment.parse({"text": form.required("text")}), key_of(form, "comment")
        record, _ = await conversation.comment(
            visit.actor, visit.path["id"], request, via=VIA, key=key
        )
    except REFUSALS as refusal:
        return await show(visit, Sent.refused("comment", form, refusal))
    return back(visit, f"#comment-{record.comment.number}")


async def retry(visit: Visit) -> Response:
    try:
        await office(visit).threads.retry(visit.actor, visit.path["id"])
    except REFUSALS as refusal:
        return await show(visit, Sent.of_a_button(refusal))
    return back(visit, "#thread")


async def download(visit: Visit) -> Response:
    which = visit.path["id"], visit.path["artifact"]
    return artifact_download(*await office(visit).artifacts.read(visit.actor, *which))


def back(visit: Visit, place: str = "") -> Response:
    return visit.site.redirect(f"/tickets/{visit.path['id']}{place}")


async def _change(visit: Visit, name: str, keys: dict[str, object]) -> Response:
    try:
        if "title" in keys:
            visit.form.required("title")
        request = TicketChange.parse(keys)
        await office(visit).tickets.change(visit.actor, visit.path["id"], request, via=VIA)
    except REFUSALS as refusal:
        return await show(visit, Sent.refused(name, visit.form, refusal))
    return back(visit)
