"""The demo's page, and what its forms do."""

from collections.abc import Awaitable, Callable
from functools import partial

from jinja2 import Environment, PackageLoader
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from sayso.bot.demo.cast import ANA, CAST, Persona
from sayso.bot.demo.guard import LocalOnly
from sayso.bot.demo.pipeline import AGENT, Pipeline
from sayso.bot.demo.slack_pane import SlackPane, spans
from sayso.bot.demo.teams_pane import MAX_REPLY, TeamsPane
from sayso.bot.sandbox.receiver import Receiver
from sayso.bot.web.session import set_session_cookie
from sayso.engine.errors import Invalid, NotFound, SaysoError, unknown
from sayso.engine.services.engine import Engine
from sayso.engine.store.credentials import Kind

PATH = "/demo"
PERSONA_COOKIE = "sayso_demo_persona"
MAX_FORM_BYTES = 64 * 1024
RUNS_SHOWN = 10

Handler = Callable[[Request], Awaitable[Response]]


class DemoPage:
    def __init__(
        self,
        engine: Engine,
        slack: SlackPane,
        teams: TeamsPane,
        receiver: Receiver,
        pipeline: Pipeline,
    ) -> None:
        self._engine = engine
        self._slack = slack
        self._teams = teams
        self._receiver = receiver
        self._pipeline = pipeline
        self._sessions: dict[Persona, str] = {}
        self._templates = Environment(
            loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True
        )
        self._templates.filters["spans"] = spans
        self._templates.globals |= {
            "cast": CAST.values(),
            "max_reply": MAX_REPLY,
            "public_url": engine.context.public_url,
        }

    def routes(self) -> list[BaseRoute]:
        guard = [Middleware(LocalOnly)]
        forms: dict[str, Handler] = {
            "persona": self._become,
            "runs": self._start_run,
            "slack/click": partial(_in_chat, self._slack.click, "button"),
            "teams/click": partial(_in_chat, self._teams.click, "button"),
            "teams/reply": partial(_in_chat, self._teams.reply, "text"),
        }
        return [
            Route(PATH, self._page, middleware=guard),
            Route(f"{PATH}/live", partial(self._draw, "live.html"), middleware=guard),
            Mount(
                f"{PATH}/static", StaticFiles(packages=[(__package__, "static")]), middleware=guard
            ),
            *(
                Route(
                    f"{PATH}/{name}",
                    partial(_explained, handler),
                    methods=["POST"],
                    middleware=guard,
                    max_body_size=MAX_FORM_BYTES,
                )
                for name, handler in forms.items()
            ),
        ]

    async def _page(self, request: Request) -> Response:
        return await self._signed_in(await self._draw("page.html", request), _persona(request))

    async def _draw(self, template: str, request: Request) -> Response:
        viewer = _persona(request)
        runs = [
            (started.label, (await self._engine.runs.get(AGENT, started.run_id)).run)
            for started in reversed(self._pipeline.started[-RUNS_SHOWN:])
        ]
        page = self._templates.get_template(template).render(
            viewer=viewer,
            slack=self._slack.channels(viewer),
            teams=self._teams.channels(viewer),
            teams_chat=self._teams.private_chat(viewer),
            runs=runs,
            calls=list(self._receiver.calls),
        )
        return HTMLResponse(page)

    async def _become(self, request: Request) -> Response:
        key = await _field(request, "persona")
        if key not in CAST:
            raise Invalid(unknown("persona", key, CAST))
        response = _done()
        response.set_cookie(PERSONA_COOKIE, key, path=PATH, httponly=True)
        return await self._signed_in(response, CAST[key])

    async def _start_run(self, _: Request) -> Response:
        await run_in_threadpool(self._pipeline.deploy)
        return _done()

    async def _signed_in(self, response: Response, persona: Persona) -> Response:
        access, secret = self._engine.access, self._sessions.get(persona)
        # The visitor may have signed out in the approvals pane.
        if secret is None or await access.check(Kind.SESSION, secret) is None:
            secret = await access.sign_in_as(persona.email, "The demo", method="demo")
            self._sessions[persona] = secret
        set_session_cookie(response, secret, self._engine.context.public_url)
        return response


async def _in_chat(
    act: Callable[[Persona, str, str], None], field: str, request: Request
) -> Response:
    message, value = await _field(request, "message"), await _field(request, field)
    # The simulator blocks while it calls this very server, whose loop must be free to answer.
    await run_in_threadpool(act, _persona(request), message, value)
    return _done()


async def _explained(handler: Handler, request: Request) -> Response:
    try:
        return await handler(request)
    except SaysoError as error:
        status = {Invalid.code: 422, NotFound.code: 404}.get(error.code, 503)
        return PlainTextResponse(str(error), status)


async def _field(request: Request, name: str) -> str:
    value = (await request.form(max_files=0)).get(name)
    if not isinstance(value, str):
        raise Invalid(f"The form has no {name!r}.")
    return value


def _persona(request: Request) -> Persona:
    return CAST.get(request.cookies.get(PERSONA_COOKIE, ""), ANA)


def _done() -> Response:
    return RedirectResponse(PATH, 303)
