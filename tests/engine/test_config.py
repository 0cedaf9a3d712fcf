import pytest

from sayso.bot.platforms import ADDRESS_FORMATS
from sayso.engine.config import load_config
from sayso.engine.errors import Invalid
from tests.support.rules import example_config


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "sayso.yaml").write_text(text)
        return load_config(tmp_path / "sayso.yaml", ADDRESS_FORMATS)

    return load


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "channels:\nroles:\nadmins:\n"])
def test_an_empty_config_is_a_web_only_one(load, text):
    config = load(text)
    assert (config.channels, config.default_timeout) == ({}, "72h")


def test_addresses_ignore_case_and_aliases_lead_to_one_record(load):
    directory = load("""
        admins: [GitHub:Ana]
        people: {Ana@Example.com: {aliases: ["github:ana"]}}
    """).directory
    assert directory.admins == {"ana@example.com"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("admins: []\nchanels: {}", ":2: chanels: unknown key"),
        ("admins: root@example.com", ":1: admins: should be a list"),
        ("admins: [root]", "admins[0]: 'root' is neither an e-mail address nor an alias"),
        ("channels: {a: {slack: '#general'}}", "channels.a.slack: should be the Slack channel's"),
        ("channels: {a: {slak: C1}}", "unknown platform 'slak'; did you mean 'slack'?"),
        ("channels: {a: {}}", "channels.a: should have one key"),
        ("channels: {dm: {slack: C1}}", "reserved"),
        ("default_channels: [a]", "unknown channel 'a'"),
        ("default_timeout: 60", "a bare number has no unit"),
        ("people: {a@x.io: {aliases: [z]}, b@x.io: {aliases: [Z]}}", "already leads to a@x.io"),
        ("people: {a@x.io: {}, A@x.io: {}}", "listed twice"),
        ("people: {a@x.io: {aliases: ['agent:ci']}}", "an alias cannot be"),
        ("connections: {c: {url: 'ftp://x'}}", "connections.c.url: should be a URL"),
        ("- a list", "should be a mapping"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(Invalid) as raised:
        load(text)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "entry", ["url: 'https://me:hunter2@x.io'", "url: 'https://x.io', secret_env: whsec_hunter2"]
)
def test_a_secret_in_the_config_is_refused_and_not_repeated(load, entry):
    with pytest.raises(Invalid, match=r"connections\.c\.") as raised:
        load(f"connections: {{c: {{{entry}}}}}")
    assert "hunter2" not in str(raised.value)


def test_a_retention_in_minutes_is_refused_since_months_were_meant():
    with pytest.raises(Invalid, match="write six months as 180d"):
        example_config(retention="6m")
    assert example_config(retention="2555d").retention == "2555d"
