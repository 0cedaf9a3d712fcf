import pytest

from sayso.engine.errors import Invalid
from sayso.engine.yamlfile import YamlFile

CLEAN = "title: Déploiement\nbody: |\n  one\n  two\n"


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "file.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return YamlFile.read(path).data

    return read


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        f"---\n{CLEAN}...\n".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(read, saved):
    assert read(saved) == {"title": "Déploiement", "body": "one\ntwo\n"}


def test_yaml_1_1_traps_are_text(read):
    data = read("{no: no, on: on, at: 1:30, day: 2026-01-05, 7: =}")
    assert data == {"no": "no", "on": "on", "at": "1:30", "day": "2026-01-05", "7": "="}


def test_anchors_and_merges_work(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a: 1\nb: 2\na: 3\n", "file.yaml:3: the key 'a' is repeated from line 1"),
        ("a:\n\tb: 1\n", "file.yaml:2: YAML is indented with spaces"),
        ("a: 1\ntitle: {{ input.x }}\n", "file.yaml:2: a value that starts with {{ needs quotes"),
        ("a: [1\nb: 2\n", "file.yaml:2: "),
        ("a: 1\n---\nb: 2\n", "file.yaml:2: "),
        ("a: !!python/name:os.getcwd\n", "file.yaml:1: could not determine a constructor"),
        ("a: &a [*a]\n", "nested more than 32"),
        (CLEAN.encode("latin-1"), "save it as UTF-8"),
        pytest.param("[" * 5000, "nested more than 32", id="deep"),
        pytest.param(LAUGHS, "more than 100,000 values", id="aliases"),
        pytest.param("#" * (2**20 + 1), "larger than 1 MiB", id="large"),
    ],
)
def test_a_bad_file_names_the_place_and_the_cause(read, content, message):
    with pytest.raises(Invalid) as raised:
        read(content)
    assert message in str(raised.value)
