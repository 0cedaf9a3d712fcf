"""The buttons of an execution's owner. No checkpoint's value passes through the browser."""

from contextlib import suppress

from starlette.responses import Response

from sayso.bot.web import address
from sayso.bot.web.entry import Entry
from sayso.bot.web.tickets.pages import office
from sayso.bot.web.tickets.sent import REFUSALS, Sent
from sayso.bot.web.tickets.ticket import back, show
from sayso.bot.web.visit import Visit
from sayso.engine.errors import Invalid
from sayso.engine.tickets.requests import Checked, RepairOrder, RepairSource, Resumption


async def resume_or_end(visit: Visit) -> Response:
    form, recovery, execution = visit.form, office(visit).recovery, visit.path["execution"]
    try:
        keys: dict[str, object] = {"checked": form.required("checked")}
        match form.get("action"):
            case "end":
                await recovery.end(visit.actor, execution, Checked.parse(keys))
            case "resume":
                if release := form.get("release"):
                    keys["release"] = address.number(release, "release")
                await recovery.resume(visit.actor, execution, Resumption.parse(keys))
            case _:
                raise Invalid("The form did not say whether to resume or to end.")
    except REFUSALS as refusal:
        return await show(visit, Sent.refused(f"recover-{execution}", form, refusal))
    return back(visit, "#work")


async def check(visit: Visit) -> Response:
    form, execution = visit.form, visit.path["execution"]
    try:
        source = RepairSource.parse({"run_id": form.required("run_id")})
        found = await office(visit).recovery.check(visit.actor, execution, source)
    except REFUSALS as refusal:
        return await show(visit, Sent.refused(f"repair-{execution}", form, refusal))
    return await show(visit, Sent(f"repair-{execution}", Entry(form)), found)


async def repair(visit: Visit) -> Response:
    form, recovery, execution = visit.form, office(visit).recovery, visit.path["execution"]
    found = None
    try:
        order = RepairOrder.parse({name: form.required(name) for name in ("run_id", "checked")})
        await recovery.repair(visit.actor, execution, order)
    except REFUSALS as refusal:
        # If the repair itself still stands, its comparison stays on the page.
        with suppress(*REFUSALS):
            source = RepairSource.parse({"run_id": form.get("run_id", "")})
            found = await recovery.check(visit.actor, execution, source)
        return await show(visit, Sent.refused(f"repair-{execution}", form, refusal), found)
    return back(visit, f"#repair-{order.run_id}")
