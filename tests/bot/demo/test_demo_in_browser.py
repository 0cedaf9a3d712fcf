"""The demo as a visitor uses it, which is also sayso's main job from end to end."""

import pytest
from playwright.sync_api import expect

from sayso.bot.demo.stage import open_stage

CHANNELS = ("# releases", "# security", "ops")


class Visitor:
    def __init__(self, page):
        self.page = page
        self.approvals = page.frame_locator("iframe")
        self.calls = page.get_by_role("region", name="webhook").get_by_role("listitem")

    def become(self, name):
        button = self.page.get_by_role("group", name="You are").get_by_role("button", name=name)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")

    def channel(self, name):
        return self.page.get_by_role("log", name=name, exact=True)

    def message(self, channel, version="1.4.2"):
        return self.channel(channel).get_by_role("article").filter(has_text=f"api {version}?")

    def click(self, channel, label, version="1.4.2"):
        self.message(channel, version).get_by_role("button", name=label).click()

    def reply_box(self, version="1.4.2"):
        return self.message("ops", version).get_by_role("textbox")

    def reply(self, text, version="1.4.2"):
        self.reply_box(version).fill(text)
        self.reply_box(version).press("Enter")
        expect(self.reply_box(version)).to_have_value("")

    def start_deploy(self):
        self.page.get_by_role("button", name="Start another deploy").click()

    def run(self, version):
        runs = self.page.get_by_role("region", name="Runs").get_by_role("listitem")
        return runs.filter(has_text=f"Deploy api {version}")

    def sees_waiting(self, version="1.4.2"):
        for channel in CHANNELS:
            approve = self.message(channel, version).get_by_role("button", name="Approve")
            expect(approve).to_be_visible()
        expect(self.run(version)).to_contain_text("Waiting")

    def sees_ended(self, version, ending, status):
        for channel in CHANNELS:
            message = self.message(channel, version)
            expect(message).to_contain_text(ending)
            for label in ("Approve", "Reject"):
                expect(message.get_by_role("button", name=label)).to_have_count(0)
        expect(self.run(version)).to_contain_text(status)


@pytest.fixture
def stage():
    with open_stage() as running:
        yield running


@pytest.fixture
def visitor(page, stage):
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(stage.url)
    return Visitor(page)


def deployed(stage):
    return [(call.json["version"], call.json["approved_by"]) for call in stage.receiver.calls]


def test_a_deploy_is_decided_by_each_route_in_turn_and_every_message_follows(visitor, stage):
    visitor.sees_waiting("1.4.2")
    assert deployed(stage) == []
    listed = visitor.approvals.get_by_role("link", name="Deploy api 1.4.2?")
    expect(listed).to_be_visible()
    visitor.click("# releases", "Approve", "1.4.2")
    visitor.sees_ended("1.4.2", "Approved by ana@example.com in Slack", "Succeeded")
    expect(listed).to_have_count(0)
    shipped = [("1.4.2", "ana@example.com")]
    assert deployed(stage) == shipped

    visitor.become("Bo")
    visitor.start_deploy()
    visitor.sees_waiting("1.4.3")
    assert deployed(stage) == shipped
    visitor.click("ops", "Approve", "1.4.3")
    visitor.sees_ended("1.4.3", "Approved by bo@example.com in Teams", "Succeeded")
    shipped.append(("1.4.3", "bo@example.com"))
    assert deployed(stage) == shipped

    visitor.start_deploy()
    visitor.sees_waiting("1.4.4")
    visitor.reply("reject: the smoke tests fail", "1.4.4")
    visitor.sees_ended("1.4.4", "Rejected by bo@example.com in Teams", "Rejected")
    expect(visitor.message("# security", "1.4.4")).to_contain_text("the smoke tests fail")
    assert deployed(stage) == shipped

    visitor.become("Root")
    visitor.start_deploy()
    visitor.sees_waiting("1.4.5")
    visitor.message("# security", "1.4.5").get_by_role("link", name="Open in sayso").click()
    expect(visitor.approvals.get_by_role("heading", name="Deploy api 1.4.5?")).to_be_visible()
    assert deployed(stage) == shipped
    visitor.approvals.get_by_role("button", name="Approve").click()
    visitor.sees_ended("1.4.5", "Approved by root@example.com on the web page", "Succeeded")
    assert deployed(stage) == [*shipped, ("1.4.5", "root@example.com")]

    expect(visitor.calls).to_have_count(3)
    expect(visitor.calls.first).to_contain_text('"version": "1.4.5"')
    expect(visitor.calls.filter(has_text="Signature verified")).to_have_count(3)


def test_a_refusal_is_seen_only_by_the_person_refused(visitor, stage):
    refusal = "You (dee@example.com) are not an approver"
    visitor.become("Dee")

    visitor.click("# releases", "Approve")
    visitor.click("ops", "Approve")
    visitor.reply("approve")

    expect(visitor.channel("# releases")).to_contain_text(refusal)
    expect(visitor.message("ops")).to_contain_text(refusal)
    expect(visitor.page.get_by_role("log", name="Chat with sayso")).to_contain_text(refusal)
    visitor.become("Ana")
    expect(visitor.page.get_by_text(refusal)).to_have_count(0)
    visitor.sees_waiting()
    assert deployed(stage) == []


def test_the_approvals_pane_is_signed_in_as_the_chosen_person(visitor):
    deploy = visitor.approvals.get_by_role("link", name="Deploy api 1.4.2?")
    expect(deploy).to_be_visible()

    visitor.become("Dee")

    expect(visitor.approvals.locator("body")).to_contain_text("dee@example.com")
    expect(deploy).to_have_count(0)


def test_picking_oneself_again_undoes_signing_out(visitor):
    account = visitor.approvals.get_by_role("link", name="Account: ana@example.com")
    account.click()
    visitor.approvals.get_by_role("button", name="Sign out").first.click()
    expect(account).to_have_count(0)

    visitor.become("Ana")

    expect(account).to_be_visible()


def test_a_half_typed_reply_survives_someone_elses_decision(visitor, stage):
    visitor.reply_box().press_sequentially("I was about")
    message = stage.slack.messages("C0RELEASES")[-1]

    stage.slack.click(stage.slack.add_user("bo@example.com", "Bo"), message, "Approve")
    visitor.sees_ended("1.4.2", "Approved by bo@example.com in Slack", "Succeeded")
    visitor.page.keyboard.type(" to say")

    expect(visitor.reply_box()).to_have_value("I was about to say")


def test_the_keyboard_keeps_its_place_when_the_buttons_go(visitor):
    visitor.message("# releases").get_by_role("button", name="Reject").press("Enter")

    visitor.sees_ended("1.4.2", "Rejected by ana@example.com in Slack", "Rejected")
    expect(visitor.message("# releases")).to_be_focused()


def test_markup_in_a_reply_stays_text_in_every_channel(visitor, stage):
    comment = '<img src="x"> <b>bold</b> &amp; *starred* <!channel> {{ 7 * 7 }}'

    visitor.reply(f"approve: {comment}")

    visitor.sees_ended("1.4.2", comment, "Succeeded")
    expect(visitor.message("ops").get_by_text(f"approve: {comment}", exact=True)).to_be_visible()
    assert deployed(stage) == [("1.4.2", "ana@example.com")]


def test_on_a_phone_the_panes_are_stacked_and_fit_its_width(visitor):
    visitor.page.set_viewport_size({"width": 360, "height": 740})

    slack, teams, approvals = (
        visitor.page.get_by_role("region", name=name, exact=True).bounding_box()
        for name in ("Slack", "Teams", "Approvals page")
    )

    assert slack["y"] + slack["height"] <= teams["y"]
    assert teams["y"] + teams["height"] <= approvals["y"]
    assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360
