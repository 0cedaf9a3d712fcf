"""A run's page."""

from starlette.responses import Response

from sayso.bot.http_errors import status_of
from sayso.bot.web.visit import VIA, Visit
from sayso.engine.errors import Conflict, Forbidden, SaysoError


async def show(visit: Visit, refusal: SaysoError | None = None) -> Response:
    detail = await visit.engine.runs.detail(visit.actor, visit.path["id"])
    return visit.render(
        "run.html",
        status_of(refusal) if refusal else 200,
        detail=detail,
        run=detail.state.run,
        refusal=refusal,
    )


async def cancel(visit: Visit) -> Response:
    try:
        await visit.engine.runs.cancel(visit.actor, visit.path["id"], via=VIA)
    except (Conflict, Forbidden) as refusal:
        return await show(visit, refusal)
    return visit.site.redirect(f"/runs/{visit.path['id']}")
