"""The audit as a streamed file, for the API and the page alike."""

from starlette.responses import StreamingResponse

from sayso.engine.audit_export import FORMATS, ExportFormat
from sayso.engine.services.audit import Audit, AuditQuery


def audit_download(
    audit: Audit, actor: str, query: AuditQuery, form: ExportFormat
) -> StreamingResponse:
    headers = {
        "Content-Disposition": f'attachment; filename="sayso-audit.{form}"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    content = audit.export(actor, query, form)
    return StreamingResponse(content, headers=headers, media_type=FORMATS[form].media_type)
