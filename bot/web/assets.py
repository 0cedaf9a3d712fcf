"""The styles, scripts and icon, served from the package."""

import hashlib
from dataclasses import dataclass
from importlib.resources import files

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

_MEDIA_TYPES = {
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
    "txt": "text/plain",
}


@dataclass(frozen=True)
class _Asset:
    content: bytes
    media_type: str
    version: str


class Assets:
    def __init__(self) -> None:
        self._assets: dict[str, _Asset] = {}
        for file in (files("sayso.bot.web") / "static").iterdir():
            if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
                content = file.read_bytes()
                version = hashlib.sha256(content).hexdigest()[:12]
                self._assets[file.name] = _Asset(content, media_type, version)

    def path(self, name: str) -> str:
        """It changes with the content, so that a browser may keep the file and still upgrade."""
        return f"/static/{name}?v={self._assets[name].version}"

    async def serve(self, request: Request) -> Response:
        asset = self._assets.get(request.path_params["name"])
        if asset is None:
            raise HTTPException(404)
        current = request.query_params.get("v") == asset.version
        headers = {
            "Cache-Control": "public, max-age=31536000, immutable" if current else "no-cache",
            "X-Content-Type-Options": "nosniff",
        }
        return Response(asset.content, headers=headers, media_type=asset.media_type)
