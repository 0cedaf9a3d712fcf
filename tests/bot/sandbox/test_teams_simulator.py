"""The simulator is as strict as Teams. These tests speak plain HTTP to it, with no adapter."""

import httpx2
import jwt
import pytest
from aiohttp import web

from sayso.bot.sandbox.server import LoopbackServer
from tests.support.teams import OPS

CARD = "application/vnd.microsoft.card.adaptive"
GO = {"type": "Action.Execute", "title": "Go", "verb": "go"}


def card(*body, actions=(GO,), version="1.5"):
    return {"type": "AdaptiveCard", "version": version, "body": body, "actions": actions}


def carrying(content):
    return {"type": "message", "attachments": [{"contentType": CARD, "content": content}]}


def ask_for_token(http, teams, **changes):
    form = {
        "grant_type": "client_credentials",
        "client_id": teams.bot.app_id,
        "client_secret": teams.bot.secret,
        "scope": "https://api.botframework.com/.default",
    }
    return http.post(f"{teams.url}/{teams.bot.tenant_id}/oauth2/v2.0/token", data=form | changes)


def start_thread(http, teams, activity, channel=OPS):
    where = {"channel": {"id": channel}, "tenant": {"id": teams.bot.tenant_id}}
    return http.post("v3/conversations", json={"activity": activity, "channelData": where})


@pytest.fixture
def http(teams):
    service_url = teams.env["SAYSO_TEAMS_SERVICE_URL"]
    with httpx2.Client(base_url=service_url, trust_env=False) as client:
        token = ask_for_token(client, teams).json()["access_token"]
        client.headers["Authorization"] = f"Bearer {token}"
        yield client


class EchoBot(LoopbackServer):
    """Records each call, and answers a click with a card that says "Thanks"."""

    def __init__(self):
        super().__init__()
        self.tokens = []
        self.app.router.add_post("/", self.receive)

    async def receive(self, request):
        self.tokens.append(request.headers["Authorization"].removeprefix("Bearer "))
        thanks = card({"type": "TextBlock", "text": "Thanks"}, actions=[])
        return web.json_response({"statusCode": 200, "type": CARD, "value": thanks})


@pytest.fixture
def bot(teams):
    with EchoBot() as server:
        teams.callback_url = server.url
        yield server


@pytest.fixture
def posted(http, teams):
    start_thread(http, teams, carrying(card())).raise_for_status()
    return teams.messages(OPS)[0]


@pytest.fixture
def ana(teams):
    return teams.add_user("ana@example.com", "Ana")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"client_secret": "wrong"}, "invalid_client"),
        ({"client_id": "wrong"}, "unauthorized_client"),
        ({"scope": "https://graph.microsoft.com/.default"}, "invalid_scope"),
    ],
)
def test_a_token_needs_the_right_credentials(http, teams, change, error):
    assert ask_for_token(http, teams, **change).json()["error"] == error


def test_the_connector_demands_a_live_token(http, teams):
    teams.authority.revoke_tokens()

    assert start_thread(http, teams, carrying(card())).status_code == 401
    assert teams.messages(OPS) == []


@pytest.mark.parametrize(
    ("activity", "status"),
    [
        ({"type": "message", "text": "x" * 50_000}, 413),
        ({"type": "message"}, 400),
        (carrying(card()) | {"text": "and a card"}, 400),
        (carrying(card(actions=[GO] * 7)), 400),
        (carrying(card(version="1.3")), 400),
        (carrying(card(version="9.0")), 400),
    ],
)
def test_it_refuses_what_teams_would(http, teams, activity, status):
    assert start_thread(http, teams, activity).status_code == status
    assert teams.messages(OPS) == []


def test_a_bot_can_post_only_where_it_was_added(http, teams):
    teams.add_channel("19:hr@thread.tacv2", "hr", bot_is_member=False)

    refusal = start_thread(http, teams, carrying(card()), "19:hr@thread.tacv2")

    assert refusal.status_code == 403
    assert refusal.json()["error"]["code"] == "BotNotInConversationRoster"


def test_only_the_suffix_of_the_conversation_makes_a_reply(http, teams, posted):
    note = {"type": "message", "text": "hello", "replyToId": posted.id}

    http.post(f"v3/conversations/{OPS}/activities", json=note)
    http.post(f"v3/conversations/{posted.thread_id}/activities", json=note)

    assert len(teams.messages(OPS)) == 2
    assert [reply.text for reply in teams.replies(posted)] == ["hello"]


def test_markup_that_teams_acts_on_is_not_shown_literally(http, teams):
    text = "[here](https://example.com) {{DATE(2026-01-05T09:00:00Z)}}"
    blocks = {"type": "TextBlock", "text": text}, {"type": "RichTextBlock", "inlines": [text]}

    start_thread(http, teams, carrying(card(*blocks, actions=[])))

    assert teams.messages(OPS)[0].text == "here 2026-01-05\n[here](https://example.com) 2026-01-05"


def test_calls_to_the_bot_verify_against_the_published_keys(http, teams, bot, posted, ana):
    click = teams.click(ana, posted, "Go")

    metadata = http.get(teams.env["SAYSO_TEAMS_OPENID_URL"]).json()
    (key,) = http.get(metadata["jwks_uri"]).json()["keys"]
    claims = jwt.decode(
        bot.tokens[0], jwt.PyJWK(key), audience=teams.bot.app_id, issuer=metadata["issuer"]
    )
    assert claims["serviceurl"] == click.activity["serviceUrl"]
    assert key["endorsements"] == ["msteams"]
    assert "ana@example.com" not in str(click.activity)


def test_a_card_that_answers_a_click_is_seen_only_by_the_clicker(teams, bot, posted, ana):
    teams.click(ana, posted, "Go")

    assert teams.messages(OPS, viewer=ana)[0].text == "Thanks"
    assert teams.messages(OPS)[0].buttons == ["Go"]


def test_without_consent_only_mentions_reach_the_bot(teams, bot, posted, ana):
    teams.rsc = False

    unheard = teams.reply(ana, posted, "one")
    heard = teams.reply(ana, posted, "two", mention=True)

    assert (unheard.status, heard.status) == (None, 200)
    assert heard.activity["text"] == "<at>sayso</at>&nbsp;two\n"
    assert "replyToId" not in heard.activity


def test_a_click_with_no_bot_to_call_shows_an_error(teams, posted, ana):
    assert teams.click(ana, posted, "Go").text.startswith("Unable to reach app")
