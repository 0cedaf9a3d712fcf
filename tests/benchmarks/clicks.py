"""A Slack click's acknowledgement, beside a bare Bolt app that only acknowledges."""

import asyncio
import sys
from functools import partial

from sayso.bot.sandbox.slack.callbacks import send_by_http
from tests.benchmarks.chat import Slow, workspace
from tests.benchmarks.figures import Figure, medians
from tests.benchmarks.installation import APPROVERS, Installation
from tests.benchmarks.peers import bare_bolt
from tests.benchmarks.processes import HOST, free_port, serving
from tests.benchmarks.timing import PATIENCE, interleaved, timed, until

CHANNELS = [f"C0CHANNEL{number}" for number in range(10)]
WARM_UP = 5
ROUNDS = 100
BURST = 200
REST = 0.03


async def measure(folder):
    with workspace(CHANNELS) as slack:
        installation, port = Installation(folder, slack), free_port()
        bolt = [sys.executable, bare_bolt.__file__, str(port)]
        async with (
            installation.served() as server,
            serving(bolt, port, folder / "bolt.log", env=slack.env),
        ):
            urls = (f"http://{HOST}:{port}/{path}" for path in ("default", "inline"))
            figures = await compare(slack, server, *urls)
    return [*figures, installation.durability(), "Bolt: stores nothing"]


async def compare(slack, server, default_url, inline_url):
    url = f"{server.url}/slack/events"
    people = [slack.add_user(address, address) for address in APPROVERS]
    edits, homes = (slack.faults.add(Slow(call)) for call in ("chat.update", "views.publish"))
    cards = await post_cards(slack, server, WARM_UP + ROUNDS + BURST)
    burst = [
        slack.click_payload(people[n % len(people)], cards.pop(), "Approve") for n in range(BURST)
    ]
    singles = [slack.click_payload(people[0], card, "Approve") for card in cards]

    async def send(to, click):
        secret = slack.workspace.signing_secret
        assert (await send_by_http(to, secret, click, retry=0, deadline=PATIENCE)).status == 200

    async def alone(to, click):
        await asyncio.sleep(REST)
        return await timed(send(to, click))

    async def ours():
        done = len(edits.finished)
        seconds = await alone(url, singles.pop())
        # What follows a click must not slow the side whose turn is next.
        await until(lambda: edits.finished[done:] and homes.finished[done:], "the click's effects")
        return seconds

    async def slowest(to):
        return max(await asyncio.gather(*(timed(send(to, click)) for click in burst)))

    theirs = (partial(alone, to, burst[0]) for to in (default_url, inline_url))
    mine, default, inline = await interleaved(ours, *theirs, rounds=ROUNDS, warm_up=WARM_UP)
    bolts_worst, worst = await slowest(inline_url), await slowest(url)
    waiting = (await server.api("GET", f"/tasks?status=pending&limit={BURST}"))["items"]
    detail = f"Bolt's took {bolts_worst:.2f} s"
    return [
        medians("Median, to Bolt's", mine, default, at_most=4),
        medians("Median, to Bolt's with process_before_response", mine, inline),
        Figure(f"Slowest of {BURST} at once", worst, detail, at_most=3, unit=" s"),
        Figure("Clicks that decided nothing", len(waiting), "", at_most=0, unit=""),
    ]


async def post_cards(slack, server, count):
    for number in range(count):
        await server.ask(f"Deploy {number}?", [CHANNELS[number % len(CHANNELS)]])

    def cards():
        return [card for channel in CHANNELS for card in slack.messages(channel)]

    await until(lambda: len(cards()) == count, "the cards")
    return cards()
