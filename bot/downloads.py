"""Files for a browser to save and never to show: the audit, and a ticket's artifacts."""

import re
from urllib.parse import quote

from starlette.responses import Response, StreamingResponse

from sayso.engine.audit_export import FORMATS, ExportFormat
from sayso.engine.services.audit import Audit, AuditQuery
from sayso.engine.tickets.state import Artifact


def audit_download(
    audit: Audit, actor: str, query: AuditQuery, form: ExportFormat
) -> StreamingResponse:
    headers = _attachment(f"sayso-audit.{form}")
    content = audit.export(actor, query, form)
    return StreamingResponse(content, headers=headers, media_type=FORMATS[form].media_type)


def artifact_download(artifact: Artifact, content: str) -> Response:
    """Not as the type that it claims, or a page could load an agent's file as our own script."""
    return Response(content, 200, _attachment(artifact.name), "application/octet-stream")


def _attachment(name: str) -> dict[str, str]:
    plain = re.sub(r"(?a)[^\w.-]|^\.", "_", name)
    exact = "" if plain == name else f"; filename*=UTF-8''{quote(name, safe='')}"
    return {
        "Content-Disposition": f'attachment; filename="{plain}"{exact}',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
