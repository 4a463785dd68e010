"""JSON, TOML, YAML and XML files, parsed within the limits on size and nesting."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from passerby.errors import InputError
from passerby.text import limits
from passerby.text.reading import read_whole

_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{limits.NESTING}}}"""
)
"""tomllib takes quadratic time and memory over a key such as a.a.a, so it must not see one."""
_REPAIR = "Repair it or export it again."


def read_json(path: Path) -> Any:
    text = read_whole(path)
    containers = text.count("[") + text.count("{")
    limits.check_limit(path, containers, limits.JSON_CONTAINERS, "lists and objects", "Split it.")
    with _parsing(path, "JSON"):
        return json.loads(text)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_whole(path, limits.SETTINGS_BYTES)
    if _DEEP_KEY.search(text):
        raise _too_deep(path)
    with _parsing(path, "TOML", 'Write "text" in straight quotation marks and decimals with a point.'):
        table = tomllib.loads(text)
    _check_tree(path, table, _values)
    return table


def read_yaml(path: Path) -> Any:
    """Every scalar as text: YAML would otherwise read a class called "no" as False."""
    import yaml  # slow to import

    text = read_whole(path, limits.SETTINGS_BYTES)
    with _parsing(path, "YAML", own_error=yaml.YAMLError):
        content = yaml.load(text, Loader=yaml.BaseLoader)
    _check_tree(path, content, _values)
    return content


def read_xml(path: Path) -> Element:
    """With its tags in lower case and without namespaces."""
    text = read_whole(path, limits.IMAGE_LABEL_BYTES)
    limits.check_limit(path, text.count("<"), limits.VALUES, "tags", "Is it one image's labels?")
    with _parsing(path, "XML"):
        root: Element = fromstring(text.lstrip())
    _check_tree(path, root, iter)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


@contextmanager
def _parsing(
    path: Path, language: str, fix: str = _REPAIR, own_error: type[Exception] = ParseError
) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise _too_deep(path) from None
    except DefusedXmlException as error:
        raise InputError(f"{path}: declares XML entities, which are not read. Remove its DOCTYPE.") from error
    except (ValueError, OverflowError, own_error) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{path}: not valid {language} ({cause}). {fix}") from error


def _too_deep(path: Path) -> InputError:
    return InputError(f"{path}: is nested over {limits.NESTING} levels deep, the limit. {_REPAIR}")


def _values(node: Any) -> Iterable[Any]:
    return node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()


def _check_tree(path: Path, root: Any, children: Callable[[Any], Iterable[Any]]) -> None:
    """A YAML alias counts each time that it is used, as it would for any code that walks the tree."""
    pending, count = [(root, 0)], 0
    while pending:
        node, depth = pending.pop()
        count += 1
        if depth > limits.NESTING:
            raise _too_deep(path)
        pending += [(child, depth + 1) for child in children(node)]
        if count + len(pending) > limits.VALUES:
            raise InputError(f"{path}: expands to over {limits.VALUES:,} values, the limit. {_REPAIR}")
