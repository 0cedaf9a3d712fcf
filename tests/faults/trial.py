"""One run: set up, play every case under faults, let things settle, and gather the evidence."""

import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from sayso.bot.sandbox.receiver import Receiver
from sayso.bot.sandbox.slack import SlackSimulator
from sayso.bot.sandbox.teams import TeamsSimulator
from tests.faults import promises
from tests.faults.channels import Channels
from tests.faults.company import configure
from tests.faults.databases import private_database
from tests.faults.evidence import gather
from tests.faults.fleet import Fleet
from tests.faults.people import People
from tests.faults.plan import LATECOMER, SHORT_TIMEOUT, Move, make_plan
from tests.faults.playing import Player
from tests.faults.report import Report
from tests.faults.weather import KINDS, OPERATIONS, Weather
from tests.support.server import Installation

CASES_AT_ONCE = 64
CASES_A_SECOND = 25
PROGRESS_EVERY = 15
KILL = "kill -9"


@dataclass(frozen=True)
class Options:
    tasks: int
    kills: int
    seed: int
    database: str
    replicas: int
    longest_hang: float
    patience: float
    page_only: float


def run_trial(options, folder):
    with ExitStack() as stack:
        return Trial(options, folder, stack).run()


class Trial:
    def __init__(self, options, folder, stack):
        self._options, self._began, enter = options, time.monotonic(), stack.enter_context
        self._plan = make_plan(
            options.seed,
            tasks=options.tasks,
            kills=options.kills,
            replicas=options.replicas,
            page_only=options.page_only,
        )
        self._database = enter(private_database(options.database, folder, options.longest_hang))
        slack, teams = enter(SlackSimulator()), enter(TeamsSimulator())
        self._receiver = receiver = enter(Receiver())
        slack.ack_deadline = 20  # A busy machine must not decide which clicks are judged.
        self._channels = Channels(slack, teams, self._plan.lanes)
        installation = Installation(folder, self._database.url, slack, teams, receiver)
        configure(enter(closing(installation)), self._channels, receiver, self._plan.lanes)
        self._fleet = enter(closing(Fleet(installation, options.replicas)))
        self._fleet.start()
        self._people = enter(closing(People(installation, self._fleet, slack, teams)))
        self._upsets = Counter({KILL: 0, self._database.OUTAGE: 0})
        weather = partial(Weather, seed=options.seed, longest_hang=options.longest_hang)
        self._weather = [
            (name, simulator.faults.add(weather(operation)))
            for name, simulator in {"Slack": slack, "Teams": teams, "webhook": receiver}.items()
            for operation in OPERATIONS[name]
        ]

    def run(self):
        self._say("the servers are up")
        records = self._play()
        self._say("every case is played; clearing the faults")
        self._calm()
        evidence, breaches = self._settle(records)
        if not any(breaches.values()) and self._click_strays(evidence):
            evidence, breaches = self._settle(records)
        self._fleet.check_alive()
        struck = Counter({(name, kind): 0 for name in OPERATIONS for kind in KINDS})
        for name, weather in self._weather:
            struck.update({(name, kind): count for kind, count in weather.counts.items()})
        seconds = time.monotonic() - self._began
        return Report(self._options, seconds, self._upsets, struck, evidence, breaches)

    def _play(self):
        player = Player(self._people, self._channels, self._options.patience)
        room, failed = threading.Semaphore(CASES_AT_ONCE), threading.Event()
        playing, upset, said = [], None, time.monotonic()

        def done(future):
            if future.exception():
                failed.set()
            room.release()

        with ThreadPoolExecutor(CASES_AT_ONCE) as players, ThreadPoolExecutor(1) as saboteur:
            for case in self._plan.cases:
                if case.number in self._plan.upsets:
                    # The cases wait for the last upset, so that each strikes amid work.
                    if upset:
                        upset.result()
                    upset = saboteur.submit(self._upset, self._plan.upsets[case.number])
                room.acquire()
                if failed.is_set():
                    break
                playing.append(players.submit(player.play, case))
                playing[-1].add_done_callback(done)
                time.sleep(1 / CASES_A_SECOND)
                if time.monotonic() > said + PROGRESS_EVERY:
                    said = time.monotonic()
                    self._say(f"{len(playing):,} tasks, {self._upsets[KILL]} kills")
        if upset:
            upset.result()
        return [each.result() for each in playing]

    def _upset(self, upset):
        time.sleep(upset.delay)
        if upset.replica is None:
            self._database.interrupt()
            self._upsets[self._database.OUTAGE] += 1
        else:
            self._fleet.kill_and_replace(upset.replica)
            self._upsets[KILL] += 1

    def _calm(self):
        """A call that is still held could yet spoil a message that is already right."""
        for _, weather in self._weather:
            weather.clear()
        while any(weather.hanging for _, weather in self._weather):
            time.sleep(0.05)

    def _settle(self, records):
        """Until there is nothing left that waiting could mend, or patience runs out."""
        deadline = time.monotonic() + self._options.patience + SHORT_TIMEOUT
        while True:
            began = time.monotonic()
            evidence = gather(records, self._people, self._channels, self._receiver)
            breaches = promises.breaches(evidence)
            ended = all(task["status"] != "pending" for seen in evidence for task in seen.tasks)
            if (ended and not any(map(breaches.get, promises.KEPT_IN_TIME))) or began > deadline:
                return evidence, breaches
            # Looking is work for the servers too, so they get at least as long for their own.
            time.sleep(max(time.monotonic() - began, 0.3))

    def _click_strays(self, evidence):
        """As someone would who came across one. Returns whether there were any."""
        move = Move("teams-click", LATECOMER, "approved", 0)
        for seen in evidence:
            for card in promises.untrue_messages(seen, "teams"):
                seen.record.strays.append("teams")
                if card.buttons:
                    seen.record.receipts.append(self._people.act(move, seen.task["id"], card))
        return any(seen.record.strays for seen in evidence)

    def _say(self, words):
        print(f"{time.monotonic() - self._began:5.0f} s  {words}", file=sys.stderr, flush=True)
