"""The admins' page of drafts, where each is compared with its release and published."""

import asyncio

from starlette.responses import Response

from sayso.bot.http_errors import status_of
from sayso.bot.web.visit import Visit
from sayso.engine.drafts import DraftState
from sayso.engine.errors import Conflict, Invalid, NotFound, SaysoError
from sayso.engine.services.publisher import Publication

_STAMP = "stamp."


async def show(
    visit: Visit, published: list[Publication] | None = None, refusal: SaysoError | None = None
) -> Response:
    drafts = await visit.engine.publishing.drafts(visit.actor)

    def render() -> Response:
        pending = [draft for draft in drafts if draft.state is not DraftState.UNCHANGED]
        return visit.render(
            "drafts.html",
            status_of(refusal) if refusal else 200,
            drafts=pending,
            unchanged=len(drafts) - len(pending),
            stamp_prefix=_STAMP,
            published=published or [],
            refusal=refusal,
            overtaken=isinstance(refusal, Conflict | NotFound),
        )

    return await asyncio.to_thread(render)


async def publish(visit: Visit) -> Response:
    form = visit.form
    seen = {key.removeprefix(_STAMP): form[key] for key in form if key.startswith(_STAMP)}
    try:
        published = await visit.engine.publishing.publish(visit.actor, seen)
    except (Conflict, Invalid, NotFound) as refusal:
        return await show(visit, refusal=refusal)
    return await show(visit, published, None if seen else Invalid("The form named no draft."))
