import json

from sayso.bot.sandbox.faults import Refuse
from sayso.bot.sandbox.receiver import CALL
from tests.support.server import ANA, BO, CY


def test_a_finished_run_shows_its_input_steps_task_and_output(server, visitor):
    run = server.start_run()
    task = server.pending_task(run)
    server.answer(task, BO)
    server.finished(run)

    page = visitor(ANA).open(run["url"])

    assert page.one(id="status").text == "Succeeded"
    assert json.loads(page.one(id="input").raw) == run["input"]
    assert [step.one("div").text for step in page.all("li")] == [
        "review Approved",
        "ship Done",
        "done Succeeded",
    ]
    assert page.link(task["title"]) == f"/approvals/{task['id']}"
    assert page.one(id="output").text == "shipped"
    assert page.one(id="follow").all() == []


def test_a_failed_run_shows_why(server, visitor, receiver):
    receiver.faults.add(Refuse(CALL, status=400))
    run = server.start_run()
    server.answer(server.pending_task(run), BO)
    server.finished(run)

    page = visitor(ANA).open(run["url"])

    assert page.one(id="status").text == "Failed"
    assert page.one(id="error").text == "Step 'ship' failed: deployer answered 400"


def test_whoever_started_a_run_can_cancel_it_once(server, visitor):
    run, cy = server.start_run(by=CY), visitor(CY)
    task, form = server.pending_task(run), cy.open(run["url"])
    assert visitor(ANA).open(run["url"]).buttons == []

    cancelled, again = cy.press(form, "Yes, cancel it"), cy.press(form, "Yes, cancel it")

    assert cancelled.one(id="status").text == "Cancelled"
    assert server.task(task)["status"] == "cancelled"
    assert (again.status, again.alert) == (409, "This run has already ended: cancelled.")
