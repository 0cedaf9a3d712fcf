"""A project's members, channel and bindings."""

from starlette.responses import Response

from sayso.bot.web.tickets.pages import office, render
from sayso.bot.web.tickets.sent import REFUSALS, Sent, amended, changes
from sayso.bot.web.visit import Visit
from sayso.engine.people import as_agent, is_agent
from sayso.engine.tickets.requests import BindingTerms, ProjectChange


async def show(visit: Visit, sent: Sent | None = None) -> Response:
    record = await office(visit).projects.get(visit.actor, visit.path["name"])
    listed = await visit.engine.catalogue.workflows(visit.actor)
    unbound = dict.fromkeys(filter(is_agent, record.project.members))
    return render(
        visit,
        "settings",
        sent,
        record=record,
        bindings=unbound | {binding.agent: binding for binding in record.bindings},
        workflows=[each.name for each in listed.values() if each.may_start],
        channels=sorted(visit.engine.context.config.channels),
        saved="saved" in visit.request.query_params,
    )


async def save(visit: Visit) -> Response:
    projects, form, name = office(visit).projects, visit.form, visit.path["name"]
    project = (await projects.get(visit.actor, name)).project
    try:
        keys = changes(form, "members", "channel")
        if "members" in keys:
            keys["members"] = amended(form, "members", project.members)
        await projects.change(visit.actor, name, ProjectChange.parse(keys))
    except REFUSALS as refusal:
        return await show(visit, Sent.refused("project", form, refusal))
    has_left = name not in await projects.names(visit.actor)
    return visit.site.redirect("/projects") if has_left else _back(visit)


async def bind(visit: Visit) -> Response:
    """One that is switched off stays so."""
    projects, form, name = office(visit).projects, visit.form, visit.path["name"]
    agent, record = as_agent(visit.path["agent"]), await projects.get(visit.actor, name)
    try:
        terms = {
            "workflow": form.required("workflow"),
            "entry": form.get("entry", "").strip() or None,
            "enabled": all(each.enabled for each in record.bindings if each.agent == agent),
        }
        await projects.bind(visit.actor, name, agent, BindingTerms.parse(terms))
    except REFUSALS as refusal:
        return await show(visit, Sent.refused(agent, form, refusal))
    return _back(visit)


async def switch(visit: Visit) -> Response:
    name, agent = visit.path["name"], visit.path["agent"]
    terms = BindingTerms.parse({"enabled": visit.form.ticked("enabled")})
    try:
        await office(visit).projects.bind(visit.actor, name, agent, terms)
    except REFUSALS as refusal:
        return await show(visit, Sent.of_a_button(refusal))
    return _back(visit)


def _back(visit: Visit) -> Response:
    return visit.site.redirect(f"/projects/{visit.path['name']}/settings?saved=1")
