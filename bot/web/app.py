"""The pages' routes."""

from functools import partial

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from sayso.bot.settings import OidcSettings
from sayso.bot.web import account, errors, listing, run, signin, task
from sayso.bot.web.session import HOME
from sayso.bot.web.site import Site
from sayso.bot.web.visit import Handler, SignedOut, admit
from sayso.engine.errors import SaysoError
from sayso.engine.services.engine import Engine

_SIGNED_IN: tuple[tuple[str, str, Handler], ...] = (
    ("GET", "/approvals", listing.show),
    ("GET", "/approvals/{id}", task.show),
    ("POST", "/approvals/{id}/answer", task.answer),
    ("POST", "/approvals/{id}/cancel", task.cancel),
    ("POST", "/approvals/{id}/deliveries/{delivery}/retry", task.retry),
    ("GET", "/runs/{id}", run.show),
    ("POST", "/runs/{id}/cancel", run.cancel),
    ("GET", "/account", account.show),
    ("POST", "/account/sessions/{session}/revoke", account.revoke),
    ("POST", "/logout", account.sign_out),
)


def build_pages(engine: Engine, sign_on: OidcSettings) -> Starlette:
    site = Site(engine)

    async def home(_: Request) -> Response:
        return site.redirect(HOME)

    pages = Starlette(
        routes=[
            Route("/", home),
            Route("/approvals/", home),
            Route("/static/{name}", site.assets.serve),
            Route("/login", partial(signin.explain, site)),
            Route("/login/{secret}", partial(signin.offer, site)),
            Route("/login/{secret}", partial(signin.sign_in, site), methods=["POST"]),
            *(
                Route(path, partial(admit, site, handler), methods=[method])
                for method, path, handler in _SIGNED_IN
            ),
        ],
        exception_handlers={
            SignedOut: partial(errors.signed_out, site),
            SaysoError: partial(errors.refused, site),
            HTTPException: partial(errors.no_route, site),
            ClientDisconnect: lambda *_: Response(status_code=400),
            Exception: partial(errors.unexpected, site),
        },
    )
    # Such a redirect would be built from the Host header, not from the public URL.
    pages.router.redirect_slashes = False
    return pages
