"""sayso.yaml is edited while the server runs."""

import logging

from tests.support.server import ANA, BO, CY
from tests.support.waiting import wait_for


def test_a_new_role_and_connection_apply_at_once_and_drop_a_lapsed_vote(server, receiver):
    task = server.ask(quorum=2, callback="notify-ci")
    server.answer(task, ANA)

    server.config["roles"]["release-managers"] = [BO, CY]
    server.config["connections"]["notify-ci"]["url"] = f"{receiver.url}/moved"
    server.write_config()

    wait_for(lambda: server.task(task)["votes"] == [])
    assert [server.answer(task, who).status_code for who in (ANA, BO, CY)] == [403, 200, 200]
    assert wait_for(lambda: receiver.calls)[0].path == "/moved"


def test_an_unusable_file_leaves_the_last_in_force_and_a_mended_one_is_taken(server, caplog):
    caplog.set_level(logging.INFO)
    path = server.folder / "sayso.yaml"
    good = path.read_text()
    broken = {
        "is empty": "",
        "admnis: unknown key": good.replace("admins:", "admnis:"),
        "Release 1 of deploy would break": good.replace("deployer:", "renamed:"),
        "ELSEWHERE: is not set": good.replace("DEPLOYER_SECRET", "ELSEWHERE"),
    }

    for cause, text in broken.items():
        path.write_text(text)
        wait_for(lambda cause=cause: cause in caplog.text)
    path.unlink()
    wait_for(lambda: "no such file" in caplog.text)
    run = server.start_run()
    server.answer(server.pending_task(run), ANA)
    assert server.finished(run)["status"] == "succeeded"

    path.write_text(f"{good}default_timeout: 5m\n")
    wait_for(lambda: "Reloaded" in caplog.text)
    assert server.ask()["timeout"] == "5m"
