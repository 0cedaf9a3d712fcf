import json
import signal
import subprocess
import sys

import pytest

from sayso.engine.store.credentials import Kind
from tests.support.server import ANA, CI, ROOT


@pytest.fixture
def client(installation, spawn):
    env = {"SAYSO_URL": installation.url, "SAYSO_TOKEN": installation.issue(Kind.TOKEN, CI)}
    return lambda *args, **options: spawn(*args, env=env, **options)


def asked_by(process, server):
    process.says(f"{server.url}/")
    (task,) = server.api(ROOT).get("/tasks?status=pending").json()["items"]
    return task


def end(server, task, how):
    if how == "expired":
        server.skip_ahead(days=4)
    elif how == "cancelled":
        server.api(ROOT).post(f"/tasks/{task['id']}/cancel")
    else:
        server.answer(task, ANA, how, comment="well\n::error::\x1b[2J")


@pytest.mark.parametrize(
    ("how", "code", "line"),
    [
        ("approved", 0, f"approved by {ANA} through the API: well ::error::\ufffd[2J"),
        ("rejected", 1, f"rejected by {ANA} through the API: well ::error::\ufffd[2J"),
        ("expired", 3, "expired"),
        ("cancelled", 3, "cancelled"),
    ],
)
def test_ask_exits_by_how_the_task_ended(server, client, how, code, line):
    process = client("ask", "Go?")

    end(server, asked_by(process, server), how)

    assert (process.finish(), process.stdout) == (code, f"{line}\n")


def test_ask_passes_on_every_option(server, client):
    process = client(
        *("ask", "Go?", "--json", "--body-file", "-", "--timeout", "1h30m"),
        *("--channel", "ops", "--channel", "security", "--approver", "release-managers"),
        *("--requester", "cy@example.com", "--fact", "Query=a=1", "--fact", "Version=1.10"),
        *("--link", "Plan=https://example.com/?a=b"),
        stdin="é\r\nplan\r\n".encode("utf-8-sig"),
    )
    server.answer(asked_by(process, server), ANA)

    assert process.finish() == 0
    expected = {
        "status": "approved",
        "body": "é\nplan\n",
        "timeout": "1h30m",
        "channels": ["ops", "security"],
        "approvers": ["release-managers"],
        "requester": "cy@example.com",
        "facts": {"Query": "a=1", "Version": "1.10"},
        "links": {"Plan": "https://example.com/?a=b"},
    }
    assert {key: json.loads(process.stdout)[key] for key in expected} == expected


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_the_task(server, client, number):
    process = client("ask", "Go?")
    task = asked_by(process, server)

    process.popen.send_signal(number)

    assert (process.finish(), server.task(task)["status"]) == (3, "cancelled")


def test_ask_waits_across_a_kill(installation, serve, client):
    first = serve()
    process = client("ask", "Go?")
    task = asked_by(process, installation)

    first.kill()
    process.says("Still trying")
    serve()
    installation.answer(task, ANA)

    assert process.finish() == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["ask"], "Missing argument"),
        (["ask", "Go?", "--timeout", "60"], "no unit"),
        (["ask", "Go?", "--fact", "version"], "KEY=VALUE"),
        (["ask", "Go?", "--fact", "a=1", "--fact", "a=2"], "given twice"),
        (["ask", "Go?", "--body-file", "gone.txt"], "gone.txt"),
        (["ask", "Go?", "--body-file", "latin.txt"], "save it as UTF-8"),
        (["ask", "Go?", "--body-file", "latin.txt", "--body", "x"], "not both"),
        (["run", "deploy", "--input", "n:=one"], "not JSON"),
    ],
)
def test_wrong_usage_exits_2(sayso, tmp_path, args, cause):
    (tmp_path / "latin.txt").write_bytes("déjà".encode("latin-1"))
    assert cause in sayso(*args, code=2).stderr


def test_no_error_can_be_mistaken_for_an_answer(server, client, spawn, receiver):
    failures = {
        "SAYSO_TOKEN is not set": spawn("ask", "Go?", env={"SAYSO_URL": server.url}),
        "unknown, or was revoked": spawn(
            "ask", "Go?", env={"SAYSO_URL": server.url, "SAYSO_TOKEN": "old"}
        ),
        "not as sayso does": spawn(
            "ask", "Go?", env={"SAYSO_URL": receiver.url, "SAYSO_TOKEN": "any"}
        ),
        "unknown channel 'nowhere'": client("ask", "Go?", "--channel", "nowhere"),
        "unknown workflow": client("run", "nothing", "--wait"),
    }

    for cause, process in failures.items():
        assert (process.finish(), process.stdout) == (4, "")
        assert cause in process.stderr


def test_a_server_that_is_not_there_is_an_error(installation, client):
    installation.listener.close()
    process = client("ask", "Go?")

    assert process.finish() == 4
    assert f"Cannot reach sayso at {installation.url}" in process.stderr


@pytest.mark.parametrize(
    ("how", "code", "line"),
    [
        ("approved", 0, "succeeded: shipped"),
        ("rejected", 1, "rejected"),
        ("expired", 3, "failed: nobody answered"),
        ("cancelled", 3, "cancelled"),
    ],
)
def test_run_waits_and_exits_by_how_the_run_ended(server, client, how, code, line):
    process = client("run", "deploy", "--input", "service=api", "--input", "version=1", "--wait")

    end(server, asked_by(process, server), how)

    assert (process.finish(), process.stdout) == (code, f"{line}\n")


def test_run_without_wait_prints_the_id_and_keeps_text_as_text(server, client):
    process = client("run", "deploy", "--input", "version=1.10", "--input", "service:=[1, true]")

    assert process.finish() == 0
    run = server.run({"id": process.stdout.strip()})
    assert (run["status"], run["input"]) == ("waiting", {"version": "1.10", "service": [1, True]})


def test_a_signal_stops_the_wait_for_a_run_but_not_the_run(server, client):
    process = client("run", "deploy", "--input", "service=api", "--input", "version=1", "--wait")
    task = asked_by(process, server)

    process.popen.terminate()

    assert (process.finish(), server.task(task)["status"]) == (4, "pending")


def test_the_command_line_loads_neither_the_server_nor_a_chat_sdk():
    script = "import sys, sayso.bot.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)

    heavy = {"aiohttp", "botbuilder", "dbos", "slack_sdk", "sqlalchemy", "starlette", "uvicorn"}
    assert heavy.isdisjoint(loaded.stdout.decode().split())
