"""An installation with an agent, `writer`, whose model and tools are on loopback."""

import pytest

from sayso.bot.sandbox.model import Call

AMOUNT = {
    "type": "object",
    "properties": {"amount": {"type": "integer"}, "note": {"type": "string"}},
    "required": ["amount"],
    "additionalProperties": False,
}
PAUSING = "human_in_the_loop: {channels: [], approvers: [release-managers], timeout: 1h}"


def ask(title, **keys):
    return Call("ask_person", {"title": title, **keys})


class Clerk:
    def __init__(self, installation, model_server):
        self.server, self.model = installation, model_server
        installation.config["tools"] = {
            "look": {"connection": "access", "method": "GET", "path": "/{{ args.who }}"},
            "send": {"connection": "blog"},
            "pay": {"connection": "payments", "approval": "required", "parameters": AMOUNT},
        }

    def prepare(self, script, node_keys="", budget=None, **agent_keys):
        """A workflow `work` of one agent step, whose result is the run's output."""
        self.model.script = script
        self.server.add_writer(self.model, **agent_keys).add_workflow(
            "work",
            f"""
            work: {{type: agent, agent: writer, prompt: "{{{{ input.job }}}}",
                    next: done, {node_keys}}}
            done: {{type: end, output: "{{{{ nodes.work }}}}"}}
            """,
            budget=budget or {},
        )
        del self.server.workflows["post"]

    def start(self, *args, **keys):
        self.prepare(*args, **keys)
        self.server.start()
        return self.run()

    def run(self, job="Do it", **inputs):
        return self.server.start_run("work", job=job, **inputs)


@pytest.fixture
def clerk(installation, model_server):
    return Clerk(installation, model_server)
