"""Reading text, JSON, YAML and XML files within stated limits."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import yaml

from mmdefect.errors import InputError

MIB = 2**20
MAX_BYTES = {".json": 512 * MIB, ".csv": 512 * MIB, ".tsv": 512 * MIB, ".yaml": MIB // 4, ".yml": MIB // 4}
MAX_OTHER_BYTES = 64 * MIB
MAX_DEPTH = 50


class DocumentError(InputError):
    """A fault in a file's content. Whoever knows the file's name adds it."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def naming(self, path: object) -> InputError:
        """Return the error that a user is shown for this fault in ``path``."""
        return InputError(f"{path}: {self}" if self.line is None else f"{path}, line {self.line}: {self}")


def _read_bytes(path: Path) -> bytes:
    limit = MAX_BYTES.get(path.suffix.lower(), MAX_OTHER_BYTES)
    try:
        if path.stat().st_size > limit:
            raise DocumentError(f"the file is over the limit of {limit / MIB:g} MiB. Split it into several.")
        return path.read_bytes()
    except OSError as error:
        raise DocumentError(f"cannot be opened ({error.strerror}).") from error


def read_text(path: Path) -> str:
    """Return a UTF-8 file's text, with or without a byte-order mark."""
    content = _read_bytes(path)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise DocumentError("the text is not UTF-8. Save the file as UTF-8.", line) from error
    if "\0" in text:
        raise DocumentError("the text is not UTF-8 (it holds zero bytes). Save the file as UTF-8.")
    return text


def read_lines(path: Path) -> list[tuple[int, str]]:
    """Return the number and stripped text of each line that is neither blank nor a ``# comment``."""
    lines = enumerate(map(str.strip, read_text(path).splitlines()), 1)
    return [(number, line) for number, line in lines if line and line.split()[0] != "#"]


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise DocumentError(f"the key {key!r} is given twice in one place. Keep one of them.")
    return mapping


def read_json(path: Path) -> Any:
    """Return a JSON file's value."""
    try:
        return json.loads(_read_bytes(path), object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        raise DocumentError(f"not valid JSON ({error.msg}). Export it again.", error.lineno) from error
    except RecursionError as error:
        raise DocumentError("the JSON is nested too deeply to be an annotation file.") from error
    except ValueError as error:
        raise DocumentError(f"not valid JSON ({error}). Save the file as UTF-8.") from error


class _TextLoader(yaml.BaseLoader):
    """Leaves every scalar as text, so that classes named ``no`` or ``010`` keep their names."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        if not all(isinstance(key, yaml.ScalarNode) for key, _ in node.value):
            raise DocumentError("a key is not plain text.", node.start_mark.line + 1)
        return _unique_keys(self.construct_pairs(node, deep))


def read_yaml(path: Path) -> Any:
    """Return a YAML file's value, with all scalars as strings."""
    try:
        return yaml.load(_read_bytes(path), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise DocumentError(f"not valid YAML ({error.problem}).", line) from error
    except yaml.YAMLError as error:
        raise DocumentError("the text is not UTF-8. Save the file as UTF-8.") from error
    except RecursionError as error:
        raise DocumentError("the YAML is nested too deeply to describe a dataset.") from error


def read_xml(path: Path) -> ElementTree.Element:
    """Return an XML file's root. Tags are in lower case without prefixes, and ``get("line")`` locates each."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    opened: list[str] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(opened) == MAX_DEPTH:
            raise DocumentError(f"the XML is nested over {MAX_DEPTH} deep.", parser.CurrentLineNumber)
        opened.append(tag.rpartition(":")[2].lower())
        builder.start(opened[-1], {"line": str(parser.CurrentLineNumber)})

    def refuse_entity(*_: object) -> None:
        raise DocumentError("the XML declares entities. Write their text in place.", parser.CurrentLineNumber)

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: builder.end(opened.pop())
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    try:
        parser.Parse(_read_bytes(path), True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise DocumentError(f"not valid UTF-8 XML ({reason}). Save it again.", error.lineno) from error
    except (ValueError, LookupError) as error:
        raise DocumentError("its encoding cannot be read. Save the file as UTF-8.") from error
    return builder.close()


def number(value: object, what: str) -> float:
    """Return a finite number, given as one or as text."""
    try:
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            result = float(value)
            if math.isfinite(result):
                return result
    except (ValueError, OverflowError):
        pass
    found = "missing" if value in (None, "") else f"{value!r:.40}"
    raise DocumentError(f"{what} is {found}, where a number is needed.")
