"""The buttons of an execution's owner. No checkpoint's value passes through the browser."""

from starlette.responses import Response

from sayso.bot.web import address
from sayso.bot.web.entry import Entry
from sayso.bot.web.tickets.pages import office
from sayso.bot.web.tickets.sent import REFUSALS, Sent
from sayso.bot.web.tickets.ticket import back, show
from sayso.bot.web.visit import Visit
from sayso.engine.errors import Invalid, InvalidFields
from sayso.engine.tickets.repairs import RepairCheck
from sayso.engine.tickets.requests import Checked, RepairOrder, RepairSource, Resumption


async def recover(visit: Visit) -> Response:
    """One form has all the buttons, so that what was checked is written once."""
    form, recovery, execution = visit.form, office(visit).recovery, visit.path["execution"]
    place, found = "#work", None
    try:
        match form.get("action"):
            case "end":
                await recovery.end(visit.actor, execution, Checked.parse(_checked(visit)))
            case "resume":
                release = address.number(text, "release") if (text := form.get("release")) else None
                request = Resumption.parse({**_checked(visit), "release": release})
                await recovery.resume(visit.actor, execution, request)
            case "check":
                return await show(visit, Sent(execution, Entry(form)), await _check(visit))
            case "repair" if form.required("run_id") != form.get("compared"):
                raise InvalidFields.at("run_id", "is not the run that you checked; check it first")
            case "repair" if not form.get("checked", "").strip():
                # The comparison stays on the page while they write it.
                found = await _check(visit)
                raise InvalidFields.at("checked", "is required")
            case "repair":
                order = RepairOrder.parse({**_checked(visit), "run_id": form["compared"]})
                place = f"#repair-{(await recovery.repair(visit.actor, execution, order)).run_id}"
            case _:
                raise Invalid("The form did not say what to do, so nothing was changed.")
    except REFUSALS as refusal:
        return await show(visit, Sent.refused(execution, form, refusal), found)
    return back(visit, place)


def _checked(visit: Visit) -> dict[str, str]:
    return {"checked": visit.form.required("checked")}


async def _check(visit: Visit) -> RepairCheck:
    source = RepairSource.parse({"run_id": visit.form.required("run_id")})
    return await office(visit).recovery.check(visit.actor, visit.path["execution"], source)
