"""`sayso demo`: the real server between simulators of Slack and Teams, shown on one page."""

from sayso.bot.demo.command import run_demo

__all__ = ["run_demo"]
