import pytest

from sayso.engine.replies import Reading, read_reply


@pytest.mark.parametrize("mentioned", [False, True])
@pytest.mark.parametrize(
    ("text", "outcome", "comment"),
    [
        ("approve", "approved", None),
        ("APPROVED.", "approved", None),
        ("\xa0Approve!\n", "approved", None),
        ("Reject", "rejected", None),
        ("rejected: the tests fail", "rejected", "the tests fail"),
        ("approve: after all, it is small", "approved", "after all, it is small"),
        ("approve - looks good", "approved", "looks good"),
        ("approve \u2014 looks good", "approved", "looks good"),
        ("approve\nwell done\nthanks", "approved", "well done\nthanks"),
    ],
)
def test_a_keyword_decides(text, outcome, comment, mentioned):
    assert read_reply(text, mentioned=mentioned) == Reading(outcome, comment)


@pytest.mark.parametrize(
    ("text", "outcome", "comment"),
    [
        ("yes", "approved", None),
        ("LGTM!", "approved", None),
        ("no", "rejected", None),
        ("deny", "rejected", None),
        ("reject the tests fail", "rejected", "the tests fail"),
    ],
)
def test_casual_words_decide_only_when_said_to_the_bot(text, outcome, comment):
    assert read_reply(text, mentioned=True) == Reading(outcome, comment)
    assert read_reply(text, mentioned=False).outcome is None


@pytest.mark.parametrize("mentioned", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "approve?",
        "approve after the tests",
        "approve once QA signs off",
        "do not approve",
        "I can't approve",
        "approve - once QA signs off",
        "approve\nbut wait for QA first",
        "Approved\nby whom?",
        "reject is the wrong call here",
        "approve-ish",
        "approve...",
        "reject if the tests fail",
        "reject or approve?",
    ],
)
def test_a_doubtful_keyword_never_decides_and_gets_help(text, mentioned):
    assert read_reply(text, mentioned=mentioned) == Reading(unclear=True)


@pytest.mark.parametrize("text", ["what changed?", "> approve", "approvers, please look", "👍"])
def test_anything_else_is_only_a_comment(text):
    assert read_reply(text, mentioned=True) == Reading()
