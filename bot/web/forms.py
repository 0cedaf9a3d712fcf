"""Reads a posted form, and refuses one that another site made the browser send."""

import hmac
from collections.abc import Mapping
from urllib.parse import parse_qsl, urlsplit

from starlette.requests import Request

from sayso.bot.api.app import MAX_BODY_BYTES
from sayso.bot.http_errors import TooLarge
from sayso.bot.web.session import csrf_token
from sayso.engine.errors import Forbidden, Invalid

CSRF_FIELD = "csrf_token"
_MAX_FIELDS = 100


async def read_form(request: Request, public_url: str) -> dict[str, str]:
    if _from_another_site(request, public_url):
        raise Forbidden("This form was sent from another site, so nothing was changed.")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MAX_BODY_BYTES:
            raise TooLarge("What you sent is over 1 MiB. Go back, shorten it and try again.")
    try:
        pairs = parse_qsl(content.decode(errors="replace"), max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise Invalid("The form has too many fields, so nothing was changed.") from None
    # Browsers send each line break as CRLF, whatever was typed.
    form = {name: value.replace("\r\n", "\n") for name, value in pairs}
    if len(form) < len(pairs):
        raise Invalid("The form repeats a field, so nothing was changed.")
    return form


def require_csrf_token(form: Mapping[str, str], secret: str) -> None:
    if not hmac.compare_digest(form.get(CSRF_FIELD, "").encode(), csrf_token(secret).encode()):
        raise Forbidden(
            "This form is from an earlier sign-in, so nothing was changed. "
            "Open the page again, and send it from there."
        )


def _from_another_site(request: Request, public_url: str) -> bool:
    """This also guards the sign-in form, which has no session to derive a token from."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    # Browsers leave that header out over plain HTTP. Other clients send neither.
    origin = request.headers.get("origin")
    ours = (urlsplit(public_url).netloc.lower(), request.headers.get("host"))
    return origin is not None and origin.partition("://")[2] not in ours
