"""The simulator's modals, Home tab, commands and conversations, through Slack's own client."""

import pytest
from slack_sdk import WebClient

from sayso.bot.sandbox.slack import NO_ANSWER, NOT_SENT
from tests.bot.sandbox.test_slack_api import actions, button, error_of, plain, section
from tests.support.slack import RELEASES


@pytest.fixture
def client(slack):
    return WebClient(slack.workspace.bot_token, base_url=slack.env["SAYSO_SLACK_API_URL"])


@pytest.fixture
def ana(slack):
    return slack.add_user("ana@example.com", "Ana")


def modal(*blocks, **keys):
    frame = {"type": "modal", "title": plain("Title"), "submit": plain("Go")}
    return {key: value for key, value in (frame | keys).items() if value} | {"blocks": [*blocks]}


def field(element=None, block_id="name"):
    element = {"action_id": "value", **(element or {"type": "plain_text_input"})}
    return {"type": "input", "block_id": block_id, "label": plain("Name"), "element": element}


def menu(kind="static_select", count=2, text="x", value="", **keys):
    options = [{"text": plain(text), "value": value or str(n)} for n in range(count)]
    return {"type": kind, "options": options, **keys}


@pytest.mark.parametrize(
    ("build", "limit"),
    [
        pytest.param(lambda n: modal(*[section("x")] * n), 100, id="blocks"),
        pytest.param(lambda n: modal(title=plain("x" * n)), 24, id="title"),
        pytest.param(lambda n: modal(private_metadata="x" * n), 3000, id="metadata"),
        pytest.param(lambda n: modal(field(menu(count=n))), 100, id="select"),
        pytest.param(lambda n: modal(field(menu("checkboxes", n))), 10, id="checkboxes"),
        pytest.param(lambda n: modal(field(menu("radio_buttons", n))), 10, id="radio"),
        pytest.param(lambda n: modal(field(menu(text="x" * n))), 75, id="option"),
        pytest.param(lambda n: modal(field(menu(count=1, value="x" * n))), 150, id="value"),
    ],
)
def test_a_views_limits_are_exact(slack, client, ana, build, limit):
    trigger = slack.workspace.issue_trigger(ana)

    refusal = error_of(client.views_open, trigger_id=trigger, view=build(limit + 1))

    assert refusal == "invalid_arguments"
    assert client.views_open(trigger_id=trigger, view=build(limit))["ok"]


@pytest.mark.parametrize(
    ("view", "error"),
    [
        (modal(field(), submit=None), "invalid_arguments"),
        (modal(field(), field()), "invalid_arguments"),
        (modal(field(menu(value="same"))), "invalid_arguments"),
        (modal(field(menu(initial_option=menu(text="y")["options"][0]))), "invalid_arguments"),
        (modal(actions(menu("multi_static_select"))), "invalid_arguments"),
        (modal(*[section("x" * 3000)] * 90), "view_too_large"),
    ],
)
def test_a_view_that_slack_refuses_is_refused(slack, client, ana, view, error):
    trigger = slack.workspace.issue_trigger(ana)

    assert error_of(client.views_open, trigger_id=trigger, view=view) == error


def test_a_trigger_works_once_and_not_for_long(slack, client, ana):
    used, old = slack.workspace.issue_trigger(ana), slack.workspace.issue_trigger(ana)
    client.views_open(trigger_id=used, view=modal())
    slack.workspace.trigger_seconds = 0

    errors = [error_of(client.views_open, trigger_id=t, view=modal()) for t in (used, old, "x")]

    assert errors == ["exchanged_trigger_id", "expired_trigger_id", "invalid_trigger_id"]


def test_a_modal_checks_its_inputs_and_keeps_them_through_an_update(slack, client, ana):
    trigger = slack.workspace.issue_trigger(ana)
    view = client.views_open(trigger_id=trigger, view=modal(field(), field(block_id="old")))["view"]

    assert slack.submit(ana, {"name": "x" * 3001}) == NOT_SENT
    assert list(slack.modal(ana).errors) == ["name", "old"]
    assert slack.submit(ana, {"name": "Ana", "old": "gone"}) == NO_ANSWER

    update = {"view_id": view["id"], "view": modal(field(), field(block_id="new"))}
    client.views_update(**update, hash=view["hash"])
    assert slack.modal(ana).values == {"name": "Ana", "new": None}
    assert error_of(client.views_update, **update, hash=view["hash"]) == "hash_conflict"
    slack.close_modal(ana)
    assert error_of(client.views_update, **update) == "not_found"


def test_what_one_person_picks_in_a_message_comes_with_their_click_alone(slack, client, ana):
    block = actions(menu("checkboxes", action_id="pick"), button()) | {"block_id": "b"}
    client.chat_postMessage(channel=RELEASES, text="x", blocks=[block])
    [message] = slack.messages(RELEASES)

    slack.act(ana, message, "pick", ["1"])

    held = slack.click_payload(ana, message, "Go")["state"]["values"]["b"]["pick"]
    assert [option["value"] for option in held["selected_options"]] == ["1"]
    assert slack.click_payload(slack.add_user(None, "Bo"), message, "Go")["state"]["values"] == {}


def test_without_its_scope_the_app_is_neither_told_nor_served(slack, client, ana):
    slack.workspace.scopes -= {"commands", "channels:history", "im:history", "im:write"}
    slack.workspace.scopes -= {"users:read.email"}

    slack.say(ana, RELEASES, "hello")
    slack.message_bot(ana, "hello")

    assert (slack.command(ana, RELEASES, "/sayso"), slack.last_callback) == (NOT_SENT, {})
    assert error_of(client.conversations_open, users=ana.id) == "missing_scope"
    assert error_of(client.users_lookupByEmail, email=ana.email) == "missing_scope"
    assert error_of(client.conversations_replies, channel=RELEASES, ts="1") == "missing_scope"
