"""The config and the workflows of the installation under test."""

import json

from tests.faults.channels import PLATFORMS, channel_name
from tests.faults.plan import APPROVERS, LATECOMER, SHORT_TIMEOUT, Story
from tests.support.server import ROOT


def configure(installation, channels, receiver, lanes):
    connection = {"secret_env": "DEPLOYER_SECRET", "callback": True}
    installation.env["SAYSO_PUBLIC_URL"] = installation.url
    installation.config = {
        "api_rate_limit": 0,
        "admins": [ROOT],
        "roles": {"approvers": [*APPROVERS, LATECOMER]},
        "channels": channels.config,
        "connections": {
            f"hook-{lane}": {"url": f"{receiver.url}/{lane}", **connection} for lane in range(lanes)
        },
    }
    installation.workflows = {
        _workflow_name(lane, expires): json.dumps(_workflow(lane, expires))
        for lane, expires in [(0, True), *((lane, False) for lane in range(lanes))]
    }
    installation.write_files()


def request_for(case):
    """The path and the body that start a case."""
    if case.in_run:
        name = _workflow_name(case.lane, case.expires)
        return f"/workflows/{name}/runs", {"input": {"title": case.title}}
    return "/tasks", {
        **_question(case.title, case.platforms, case.lane, case.expires),
        "quorum": 2 if case.story is Story.QUORUM else 1,
        "callback": f"hook-{case.lane}" if case.callback else None,
    }


def _question(title, platforms, lane, expires):
    return {
        "title": title,
        "channels": [channel_name(platform, lane) for platform in platforms],
        "approvers": ["approvers"],
        "timeout": f"{SHORT_TIMEOUT}s" if expires else "1d",
    }


def _workflow_name(lane, expires):
    return f"{'hurry' if expires else 'ship'}-{lane}"


def _workflow(lane, expires):
    question = _question("{{ input.title }}", PLATFORMS, lane, expires)
    body = {"title": "{{ input.title }}", "approved_by": "{{ nodes.review.by }}"}
    return {
        "name": _workflow_name(lane, expires),
        "inputs": [{"name": "title", "required": True}],
        "start": "review",
        "nodes": {
            "review": {"type": "human", **question, "next": {"approved": "ship"}},
            "ship": {"type": "webhook", "connection": f"hook-{lane}", "json": body, "next": "done"},
            "done": {"type": "end"},
        },
    }
