from tests.bot.web.visitor import TRICKY
from tests.support.server import ANA, CY


def test_a_subscriber_gets_notices_until_they_unsubscribe(server, visitor):
    ana, cy = visitor(ANA), visitor(CY)
    wishes = {"workflows": ["deploy"], "direct": ["true"], "platform": "teams"}

    wrong = ana.press(ana.open("/account"), "Save", **wishes | {"platform": TRICKY})
    saved = ana.press(wrong, "Save", platform="teams")
    cy.press(cy.open("/account"), "Save", everything="true")

    assert (wrong.status, list(wrong.problems), wrong.is_inert) == (422, ["platform"], True)
    assert wishes.items() <= saved.form("Save")[1].items()

    task = server.pending_task(server.start_run(service=TRICKY, version="1"))
    server.ask("Of no workflow")
    ana.open("/notices")
    notices = ana.open("/notices")

    assert "Notices 1 unseen" in notices.sections
    (row,) = notices.rows("notices")
    assert row.startswith(f"{task['title']} New Waiting Workflow deploy")
    assert notices.is_inert
    assert cy.open("/notices").rows("notices") == []

    seen = ana.press(notices, "Mark all as seen")
    assert ("Notices" in seen.sections, seen.buttons) == (True, [])

    ana.press(saved, "Save", workflows=[])
    server.pending_task(server.start_run())
    assert len(ana.open("/notices").rows("notices")) == 1
