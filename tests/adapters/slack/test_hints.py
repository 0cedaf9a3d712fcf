"""The bot tells an admin which line of the config names a channel."""

from sayso.adapters.slack.hints import USE_THE_BUTTONS
from sayso.bot.sandbox.faults import Refuse
from sayso.bot.sandbox.slack.payloads import event_callback
from tests.support.slack import RELEASES, SECURITY


def test_the_bot_names_a_channel_once_when_invited(server, slack):
    slack.add_channel("C0FINANCE", "finance", bot_is_member=False, private=True)

    assert slack.invite_bot("C0FINANCE") == 200
    assert slack.deliver(slack.last_callback, retry=1) == 200

    [hint] = slack.messages("C0FINANCE")
    assert 'finance: {slack: "C0FINANCE"}' in hint.text


def test_a_hint_that_failed_is_said_when_slack_retries(server, slack):
    slack.faults.add(Refuse("chat.postMessage", status=503))
    slack.faults.add(Refuse("conversations.info", times=None))

    assert slack.invite_bot(SECURITY) == 200

    [hint] = slack.messages(SECURITY)
    assert SECURITY in hint.text


def test_a_mention_gets_the_hint_except_in_a_tasks_thread(server, slack, ask, ana):
    task, card = ask()

    mention = slack.mention_bot(ana, RELEASES, "which channel is this?")
    slack.mention_bot(ana, RELEASES, "approve", thread=card)

    [hint] = slack.replies(mention)
    assert 'releases: {slack: "C0RELEASES"}' in hint.text
    assert [reply.author for reply in slack.replies(card)] == [ana.id]
    assert slack.private_messages(ana) == [USE_THE_BUTTONS]
    assert server.task(task)["status"] == "pending"


def test_the_bot_is_silent_for_newcomers_bots_and_other_workspaces(server, slack, ana):
    mention = {"type": "app_mention", "channel": RELEASES, "user": ana.id, "ts": "1.000001"}
    foreign = event_callback(slack.workspace, mention)
    foreign["authorizations"][0]["team_id"] = "T0OTHER"

    statuses = [
        slack.join(ana, RELEASES),
        slack.send_event(mention | {"bot_id": "B0OTHER"}),
        slack.deliver(foreign),
    ]

    assert statuses == [200, 200, 200]
    assert slack.faults.attempts("chat.postMessage") == []
