"""A person's own sessions."""

from starlette.responses import Response

from sayso.bot.web.session import SESSION_COOKIE, clear_cookie
from sayso.bot.web.visit import Visit


async def show(visit: Visit) -> Response:
    sessions = await visit.engine.access.sessions(visit.actor)
    return visit.render("account.html", sessions=sessions[::-1], current=visit.session.id)


async def revoke(visit: Visit) -> Response:
    await visit.engine.access.end_session(visit.actor, visit.path["session"])
    return visit.site.redirect("/account")


async def sign_out(visit: Visit) -> Response:
    await visit.engine.access.end_session(visit.actor, visit.session.id)
    response = visit.site.redirect("/login")
    clear_cookie(response, SESSION_COOKIE, visit.site.public_url)
    return response
