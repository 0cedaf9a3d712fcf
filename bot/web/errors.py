"""Turns every failure into a page that says what happened and what to do."""

import logging

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from sayso.bot.http_errors import status_of
from sayso.bot.web.session import HOME, page_of, remember_wanted
from sayso.bot.web.site import Site
from sayso.bot.web.visit import own_path, unsent, viewer
from sayso.engine.store.database import DatabaseFault

log = logging.getLogger(__name__)

_HEADINGS = {
    403: "That is not allowed",
    404: "Not found",
    405: "This address cannot be used that way",
    413: "That is too large",
    422: "sayso did not understand that",
    503: "sayso is not available just now",
}


def signed_out(site: Site, request: Request, _: Exception) -> Response:
    response = site.render("signed_out.html", 401, **unsent(request))
    # A forgotten tab that keeps refreshing itself is not what the person wants to see next.
    if "hx-request" not in request.headers:
        remember_wanted(response, _page_behind(request) or HOME, site.public_url)
    return response


def refused(site: Site, request: Request, error: Exception) -> Response:
    if isinstance(error, DatabaseFault):
        log.error("A page could not use the database: %s", error.cause)
    return _page(site, request, status_of(error), str(error))


def no_route(site: Site, request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if error.status_code == 405:
        message = "Nothing was changed. Open the page, and use its buttons."
    else:
        message = "There is no page at this address. Check that the link is complete."
    response = _page(site, request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response


def unexpected(site: Site, request: Request, _: Exception) -> Response:
    return _page(site, request, 500, "Try again. If it goes on, the server's log has the cause.")


def _page(site: Site, request: Request, status: int, message: str) -> Response:
    worth_reopening = status == 405 or status >= 500 or (request.method == "POST" and status != 404)
    return site.render(
        "error.html",
        status,
        **viewer(request),
        status=status,
        heading=_HEADINGS.get(status, "Something went wrong"),
        message=message,
        **unsent(request),
        back=_page_behind(request) if worth_reopening else None,
    )


def _page_behind(request: Request) -> str | None:
    """The page that was asked for, or the one that holds the form which was sent."""
    page = page_of(own_path(request))
    query = request.scope["query_string"].decode("latin-1")
    return f"{page}?{query}" if page and query else page
