"""The list of projects, and making one."""

from starlette.responses import Response

from sayso.bot.web.tickets.pages import office, render
from sayso.bot.web.tickets.sent import REFUSALS, Sent, key_of, names_in
from sayso.bot.web.visit import Visit
from sayso.engine.tickets.requests import NewProject


async def show(visit: Visit, sent: Sent | None = None) -> Response:
    projects = office(visit).projects
    records = await projects.several(visit.actor, await projects.names(visit.actor))
    channels = sorted(visit.engine.context.config.channels)
    return render(visit, "projects", sent, records=records, channels=channels)


async def create(visit: Visit) -> Response:
    form = visit.form
    try:
        request = NewProject.parse(
            {
                "name": form.required("name"),
                "members": names_in(form.get("members", "")),
                "channel": form.get("channel") or None,
            }
        )
        key = key_of(form, "project")
        record, _ = await office(visit).projects.create(visit.actor, request, key=key)
    except REFUSALS as refusal:
        return await show(visit, Sent.refused("project", form, refusal))
    return visit.site.redirect(f"/projects/{record.project.name}")
