"""A task's page, and what its buttons do."""

from starlette.responses import Response

from sayso.bot.http_errors import status_of
from sayso.bot.web.visit import VIA, Visit, typed_comment
from sayso.engine.answers import Answer
from sayso.engine.errors import Conflict, Forbidden, Invalid, SaysoError
from sayso.engine.services.tasks import TaskDetail
from sayso.engine.view import BUTTONS, view_task


async def show(visit: Visit, refusal: SaysoError | None = None) -> Response:
    detail = await visit.engine.tasks.detail(visit.actor, visit.path["id"])
    return visit.render(
        "task.html",
        status_of(refusal) if refusal else 200,
        detail=detail,
        task=detail.task,
        view=view_task(detail.task, visit.site.public_url),
        buttons=BUTTONS,
        refusal=refusal,
        comment=typed_comment(visit.request),
        changing=_changing(detail),
    )


async def answer(visit: Visit) -> Response:
    try:
        given = Answer.parse({key: visit.form.get(key) for key in Answer.model_fields})
        await visit.engine.tasks.answer(visit.actor, visit.path["id"], given, via=VIA)
    except Invalid as fault:
        return await show(visit, Invalid(f"Your answer was not taken. Check its {fault}."))
    except (Conflict, Forbidden) as refusal:
        return await show(visit, refusal)
    return _back(visit)


async def cancel(visit: Visit) -> Response:
    try:
        await visit.engine.tasks.cancel(visit.actor, visit.path["id"], via=VIA)
    except (Conflict, Forbidden) as refusal:
        return await show(visit, refusal)
    return _back(visit)


async def retry(visit: Visit) -> Response:
    try:
        await visit.engine.tasks.retry_delivery(
            visit.actor, visit.path["id"], visit.path["delivery"]
        )
    except Forbidden as refusal:
        return await show(visit, refusal)
    return _back(visit, "#deliveries")


def _back(visit: Visit, place: str = "") -> Response:
    return visit.site.redirect(f"/approvals/{visit.path['id']}{place}")


def _changing(detail: TaskDetail) -> bool:
    """Whether the page can still go out of date by itself."""
    jobs = any(work and work.due_at for work in (*detail.deliveries, detail.callback))
    return detail.task.pending or jobs
