"""Reads a YAML 1.2 file, and points each problem in it at a line."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import Event
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from sayso.engine.errors import Invalid, InvalidFields, Place, Problem
from sayso.engine.values import MAX_DEPTH, WrittenNumber

MAX_BYTES = 2**20
MAX_VALUES = 100_000
MAX_CHARACTERS = 10_000_000
_TAG = "tag:yaml.org,2002:"


@dataclass(frozen=True)
class YamlFile:
    path: Path
    source: bytes
    data: Any
    lines: dict[Place, int]

    @classmethod
    def read(cls, path: Path) -> "YamlFile":
        try:
            with path.open("rb") as file:
                source = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise Invalid(f"{path}: cannot be read: {error.strerror}") from None
        if len(source) > MAX_BYTES:
            raise Invalid(f"{path}: is larger than 1 MiB")
        yaml = YAML(typ="safe", pure=True)
        yaml.Composer = _Composer
        yaml.Constructor = _Constructor
        with _explained(path):
            root = yaml.compose(source)
            if root is None:
                return cls(path, source, {}, {})
            lines = _Survey(root).lines
            return cls(path, source, yaml.constructor.construct_document(root), lines)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn problems with this file's data into one error that names their lines."""
        try:
            yield
        except InvalidFields as error:
            raise Invalid(self.report(error.problems)) from None

    def report(self, problems: Iterable[Problem]) -> str:
        located = sorted(((self._line(p.place), p) for p in problems), key=lambda pair: pair[0])
        return "\n".join(f"{self.path}:{line}: {problem}" for line, problem in located)

    def _line(self, place: Place) -> int:
        while place and place not in self.lines:
            place = place[:-1]
        return self.lines.get(place, 1)


class _Composer(Composer):
    """Stops at the first value too many, since reading on would take long and much memory."""

    _values = 0

    def compose_node(self, parent: Node | None, index: object) -> Any:
        is_key = isinstance(parent, MappingNode) and index is None
        self._values += not is_key
        if self._values > MAX_VALUES:
            raise _fault(self.parser.peek_event(), f"has more than {MAX_VALUES:,} values")
        if self.depth > MAX_DEPTH:
            raise _fault(self.parser.peek_event(), f"is nested more than {MAX_DEPTH} levels deep")
        return super().compose_node(parent, index)


class _Survey:
    """Finds each key's line, and refuses a document that its aliases would blow up."""

    def __init__(self, root: Node) -> None:
        self.lines: dict[Place, int] = {}
        self._values = self._characters = 0
        self._visit(root, (), root)

    def _visit(self, node: Node, place: Place, label: Node) -> None:
        self._values += 1
        if len(place) > MAX_DEPTH:
            raise _fault(label, f"is nested more than {MAX_DEPTH} levels deep")
        if self._values > MAX_VALUES:
            raise _fault(label, f"has more than {MAX_VALUES:,} values once aliases are expanded")
        self.lines[place] = label.start_mark.line + 1
        if isinstance(node, ScalarNode):
            self._read_text(node, label)
        elif isinstance(node, SequenceNode):
            for index, item in enumerate(node.value):
                self._visit(item, (*place, index), item)
        elif isinstance(node, MappingNode):
            for key, value in node.value:
                if not isinstance(key, ScalarNode):
                    raise _fault(key, "a value that starts with {{ needs quotes around it")
                self._read_text(key, key)
                if (*place, key.value) in self.lines:
                    first = self.lines[(*place, key.value)]
                    raise _fault(key, f"the key {key.value!r} is repeated from line {first}")
                if key.tag != _TAG + "merge":
                    key.tag = _TAG + "str"
                self._visit(value, (*place, key.value), key)

    def _read_text(self, node: ScalarNode, label: Node) -> None:
        self._characters += len(node.value)
        if self._characters > MAX_CHARACTERS:
            cause = f"has more than {MAX_CHARACTERS:,} characters once aliases are expanded"
            raise _fault(label, cause)
        node.value = _joined_pairs(node.value)


class _Int(WrittenNumber, int):
    pass


class _Float(WrittenNumber, float):
    pass


class _Constructor(SafeConstructor):
    def number(self, node: ScalarNode) -> object:
        number: _Int | _Float
        try:
            if node.tag == _TAG + "int":
                number = _Int(self.construct_yaml_int(node))
            else:
                number = _Float(self.construct_yaml_float(node))
            if not math.isfinite(number):
                return node.value
        except (ValueError, IndexError, OverflowError):
            return node.value
        number.text = node.value
        return number


_Constructor.add_constructor(_TAG + "int", _Constructor.number)
_Constructor.add_constructor(_TAG + "float", _Constructor.number)
for _kind in ("timestamp", "value"):  # YAML 1.1 types: dates and "=" are text in 1.2
    _Constructor.add_constructor(_TAG + _kind, SafeConstructor.construct_yaml_str)


def _joined_pairs(text: str) -> str:
    """YAML 1.2 includes JSON, which escapes an emoji as a pair of surrogates."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _fault(node: Node | Event, cause: str) -> MarkedYAMLError:
    return MarkedYAMLError(problem=cause, problem_mark=node.start_mark)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        cause = str(error.problem)
        if "'\\t'" in cause:
            cause = "YAML is indented with spaces, and this line has a tab"
        elif error.context and error.context_mark:
            cause += f", {error.context} from line {error.context_mark.line + 1}"
        raise Invalid(f"{path}:{mark.line + 1}: {cause}") from None
    except ReaderError as error:
        raise Invalid(
            f"{path}: position {error.position} is not text ({error.reason}); save it as UTF-8"
        ) from None
