"""Makes every page and redirect, so that each has the same frame and the same headers."""

import jinja2
from starlette.responses import HTMLResponse, RedirectResponse, Response

from sayso.bot.web import address, entry, history, wording
from sayso.bot.web.assets import Assets
from sayso.bot.web.excerpt import excerpt
from sayso.bot.web.forms import CSRF_FIELD
from sayso.bot.web.session import base_path
from sayso.bot.web.tickets import wording as ticket_wording
from sayso.engine import view
from sayso.engine.people import is_agent
from sayso.engine.services.engine import Engine

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    # Pico draws its arrows and ticks with data: images.
    "img-src 'self' data:",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'self'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    # A task's address can be the right to answer it. With no-referrer, forms would lose Origin.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "SAMEORIGIN",
    "X-Robots-Tag": "noindex, nofollow",
}


class Site:
    def __init__(self, engine: Engine, *, single_sign_on: bool) -> None:
        self.engine = engine
        self.public_url = engine.context.public_url
        self.assets = Assets()
        self._base = base_path(self.public_url)
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader("sayso.bot.web"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.globals.update(
            base=self._base,
            asset=lambda name: self._base + self.assets.path(name),
            csrf_field=CSRF_FIELD,
            named=view.NAMED_APPROVERS,
            single_sign_on=single_sign_on,
        )
        self._templates.filters.update(
            answer_lines=history.answer_lines,
            as_options=wording.as_options,
            audience=view.audience,
            control_name=entry.control_name,
            call_standing=wording.call_standing,
            delivery_standing=wording.delivery_standing,
            ending=view.ending,
            excerpt=excerpt,
            holdings=wording.holdings,
            host=wording.host,
            moment=view.moment,
            option_key=entry.option_key,
            quoted=history.quoted,
            releases_path=address.of_releases,
            sentence=history.sentence,
            shorten=view.shorten,
            span=wording.span,
            standing=wording.standing,
            tally_count=view.tally_count,
            took=wording.took,
            **ticket_wording.FILTERS,
        )
        self._templates.tests.update(repeating_a_vote=history.repeats_a_vote, agent=is_agent)

    def render(self, template: str, status: int = 200, /, **values: object) -> Response:
        frame = {"actor": None, "typed": (), "now": self.engine.context.clock()}
        page = self._templates.get_template(template).render(frame | values)
        return HTMLResponse(page, status, _HEADERS)

    def redirect(self, path: str) -> Response:
        """By path alone, so that neither the Host header nor a proxy can send it astray."""
        return RedirectResponse(self._base + path, 303, _HEADERS)
