"""The approvals pages."""

from starlette.applications import Starlette

from sayso.engine.services.engine import Engine


def build_pages(engine: Engine) -> Starlette:
    return Starlette()
