"""The approvals pages. They translate between a browser and the engine, and hold no rule."""

from sayso.bot.web.app import build_pages

__all__ = ["build_pages"]
