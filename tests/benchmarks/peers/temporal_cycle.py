"""A Temporal dev server on a SQLite file, with a worker and a client."""

import shutil
from contextlib import asynccontextmanager
from uuid import uuid4

from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from tests.benchmarks.durability import PRAGMAS
from tests.benchmarks.peers.temporal_workflow import Deploy
from tests.benchmarks.processes import HOST, free_port, serving

QUEUE = "approvals"


def program():
    if path := shutil.which("temporal"):
        return path
    raise SystemExit("`temporal` is not on PATH. conda-forge has it as temporalio-cli.")


@asynccontextmanager
async def running(folder):
    port, file = free_port(), folder / "temporal.db"
    command = [
        *(program(), "server", "start-dev", "--headless", "--ip", HOST, "--port", str(port)),
        *("--disable-config-file", "--disable-config-env", "--db-filename", str(file)),
        *(f"--sqlite-pragma={name}={value}" for name, value in PRAGMAS.items()),
    ]
    env = {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    async with serving(command, port, folder / "temporal.log", env=env):
        client = await Client.connect(f"{HOST}:{port}")
        runner = UnsandboxedWorkflowRunner()
        async with Worker(client, task_queue=QUEUE, workflows=[Deploy], workflow_runner=runner):
            assert file.with_name("temporal.db-wal").exists(), "Temporal ignored the pragmas"
            yield client


async def cycle(client, given):
    run = await client.start_workflow(Deploy.run, given, id=uuid4().hex, task_queue=QUEUE)
    await run.execute_update(Deploy.decide, "approved")
    assert await run.result() == "approved"
