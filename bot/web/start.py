"""Starting a workflow, through a form built from its inputs."""

from starlette.responses import Response

from sayso.bot.web.entry import Entry, field_values
from sayso.bot.web.forms import is_key, new_key
from sayso.bot.web.visit import VIA, Visit
from sayso.engine.errors import Conflict, Invalid
from sayso.engine.services.runs import RunRequest

_SENT_BEFORE = (
    "This form has already started a run, with other values. Press Start to start another."
)


async def show(visit: Visit, entry: Entry | None = None, key: str = "") -> Response:
    entry = entry or Entry()
    return visit.render(
        "start.html",
        entry.status,
        offer=await visit.engine.runs.offer(visit.actor, visit.path["name"]),
        entry=entry,
        key=key or new_key(),
    )


async def start(visit: Visit) -> Response:
    """The form's key makes a second sending lead to the run that the first one started."""
    runs, form, key = visit.engine.runs, visit.form, visit.form.get("key", "")
    offer = await runs.offer(visit.actor, visit.path["name"])
    if not is_key(key):
        incomplete = Invalid("The form was incomplete, so nothing was started. Send it again.")
        return await show(visit, Entry.refused(form, incomplete))
    try:
        request = RunRequest.parse({"input": field_values(form, offer.fields)})
        state, _ = await runs.start(visit.actor, offer.name, request, key=f"{VIA}:{key}")
    except Invalid as mistake:
        return await show(visit, Entry.refused(form, mistake, "Nothing was started"), key)
    except Conflict:
        return await show(visit, Entry.refused(form, Conflict(_SENT_BEFORE)))
    return visit.site.redirect(f"/runs/{state.run.id}")
