"""Change the values of a study file while keeping its comments, and merge two edits of one."""

import re
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

import tomlkit
from tomlkit import items
from tomlkit.exceptions import TOMLKitError

type Keys = dict[str, Any]  # a parsed table. TOML has no null, so None stands for a missing key
type KeyPath = tuple[str, ...]

BYTE_ORDER_MARK = "\ufeff"
MAX_LINE_LENGTH = 100
_NEWLINE = re.compile(r"\r\n?|\n")


class Clash(NamedTuple):
    """A key that two edits set to different values. An empty `path` stands for the comments."""

    path: KeyPath
    their_value: Any


def parse_keys(text: str) -> Keys | None:
    """Parse a study file as the loader does, or return None if it is not valid TOML."""
    try:
        return tomllib.loads(_normalize_text(text), parse_float=Decimal)
    except ValueError, InvalidOperation, RecursionError:
        return None


def get_value(keys: Any, path: KeyPath) -> Any:
    """Return the value at `path`, or None."""
    for key in path:
        keys = keys.get(key) if isinstance(keys, dict) else None
    return keys


def get_table(keys: Any, path: KeyPath) -> Keys:
    """Return the table at `path`, or an empty one if it is missing or of another type."""
    return table if isinstance(table := get_value(keys, path), dict) else {}


def set_value(keys: Keys, path: KeyPath, value: Any) -> None:
    """Set the value at `path`, creating its tables, or remove it if `value` is None."""
    if value is None:
        get_table(keys, path[:-1]).pop(path[-1], None)
        return
    for key in path[:-1]:
        if not isinstance(keys.get(key), dict):
            keys[key] = {}
        keys = keys[key]
    keys[path[-1]] = value


def rename_keys(table: Keys, new_names: Mapping[str, str]) -> None:
    """Rename keys of `table` in place, keeping their order."""
    entries = [(new_names.get(name, name), value) for name, value in table.items()]
    table.clear()
    table.update(entries)


def format_value(value: Any) -> str:
    """Format `value` as the right-hand side of a TOML key."""
    return _build_item(value, is_inline=True).as_string()


def update_text(text: str, keys: Keys) -> str:
    """Return `text` changed to have `keys`. Its comments and other values stay as they are."""
    if (old_keys := parse_keys(text)) == keys:
        return text
    prefix = BYTE_ORDER_MARK * text.startswith(BYTE_ORDER_MARK)
    newline = match[0] if (match := _NEWLINE.search(text)) else "\n"
    with suppress(TOMLKitError, LookupError, ValueError):
        document = tomlkit.parse(_normalize_text(text))
        _update_table(document, old_keys or {}, keys)
        if parse_keys(updated := document.as_string()) == keys:
            return prefix + updated.replace("\n", newline)
    # tomlkit cannot edit some mixtures of dotted keys and tables. The values come first.
    return tomlkit.dumps({key: _build_item(value) for key, value in keys.items()})


def merge_texts(base: str, mine: str, theirs: str) -> tuple[str, list[Clash]]:
    """Combine two edits of the study file `base`. All three must be valid TOML.

    Returns
    -------
    text : str
        Has the changes of both, and the value of `mine` where they clash.
    clashes : list of Clash
    """
    base_keys, my_keys, their_keys = (parse_keys(text) or {} for text in (base, mine, theirs))
    clashes: list[Clash] = []
    merged = merge_values(base_keys, my_keys, their_keys, clashes)
    base_comments = _list_comments(base)
    if _list_comments(mine) <= base_comments:
        return update_text(theirs, merged), clashes
    if lost := _list_comments(theirs) - base_comments - _list_comments(mine):
        clashes.append(Clash((), sorted(lost)))
    return update_text(mine, merged), clashes


def merge_values(
    base: Any, mine: Any, theirs: Any, clashes: list[Clash], path: KeyPath = ()
) -> Any:
    """Merge two edits of `base` key by key. Where both differ, keep `mine` and add a clash."""
    if mine in (base, theirs):
        return deepcopy(theirs)
    if theirs == base:
        return deepcopy(mine)
    if not (isinstance(mine, dict) and isinstance(theirs, dict)):
        clashes.append(Clash(path, theirs))
        return deepcopy(mine)
    merged = {
        key: merge_values(
            get_value(base, (key,)), mine.get(key), theirs.get(key), clashes, (*path, key)
        )
        for key in theirs | mine
    }
    return {key: value for key, value in merged.items() if value is not None}


def list_changed_keys(old_text: str, new_text: str) -> list[str]:
    """Return the dotted keys whose values differ between two study files."""

    def iter_paths(old: Any, new: Any, path: KeyPath) -> Iterator[KeyPath]:
        if isinstance(old, dict) and isinstance(new, dict):
            for key in old | new:
                yield from iter_paths(old.get(key), new.get(key), (*path, key))
        elif old != new:
            yield path

    return list(map(".".join, iter_paths(parse_keys(old_text), parse_keys(new_text), ())))


def iter_strings(value: Any) -> Iterator[str]:
    """Yield every string among the values of nested tables and lists."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from iter_strings(child)


def _normalize_text(text: str) -> str:
    return _NEWLINE.sub("\n", text.removeprefix(BYTE_ORDER_MARK))


def _list_comments(text: str) -> set[str]:
    """Return the text after each "#", which also includes the few that are within strings."""
    return {line.partition("#")[2].strip() for line in text.splitlines()} - {""}


def _update_table(table: MutableMapping[str, Any], old: Keys, new: Keys, depth: int = 0) -> None:
    old = dict(old)
    for old_key, new_key in zip(list(old), new, strict=False):
        # A key that takes over the position of a removed one was renamed.
        if old_key not in new and new_key not in old and isinstance(table, items.Table):
            child: Any = table.item(old_key)
            if isinstance(child, items.Table):
                child.invalidate_display_name()
            table.value._replace(old_key, new_key, child)  # tomlkit has no public way to rename
            old[new_key] = old.pop(old_key)
    is_inline = isinstance(table, items.InlineTable) or depth > 1
    with _preserve_final_comments(table):
        for key in old.keys() - new.keys():
            del table[key]
        for key, value in new.items():
            if key not in old:
                _insert_item(table, key, _build_item(value, is_inline=is_inline))
            elif value == old[key]:
                continue
            elif isinstance(value, dict) and isinstance(old[key], dict):
                _update_table(table[key], old[key], value, depth + 1)
            else:
                table[key] = _build_item(value, is_inline=is_inline)


def _insert_item(table: MutableMapping[str, Any], key: str, item: items.Item) -> None:
    if isinstance(table, tomlkit.TOMLDocument) and not isinstance(item, items.Table):
        # By default it would follow the comments above the first section.
        for index, (name, each) in reversed(list(enumerate(table.body[:-1]))):
            if name and not isinstance(each, items.Table | items.AoT):
                table._insert_at(index + 1, key, item)
                return
    table[key] = item


@contextmanager
def _preserve_final_comments(table: object) -> Iterator[None]:
    """Keep the comments that end `table` at its end, since they describe the next section."""
    body, comments = _get_last_body(table), list[Any]()
    while body and isinstance(body[-1][1], items.Comment | items.Whitespace):
        comments.insert(0, body.pop())
    yield
    _get_last_body(table).extend(comments)


def _get_last_body(table: object) -> list[Any]:
    if not isinstance(table, items.Table):
        return []
    body = table.value.body
    last = next((item for _, item in reversed(body) if not isinstance(item, items.Null)), None)
    return _get_last_body(last) if isinstance(last, items.Table) else body


def _build_item(value: Any, *, is_inline: bool = False, depth: int = 0) -> items.Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table() if is_inline else tomlkit.table()
        for key, child in value.items():
            table[key] = _build_item(child, is_inline=is_inline or depth > 0, depth=depth + 1)
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(_build_item(child, is_inline=True, depth=depth + 1) for child in value)
        return array.multiline(len(array.as_string()) > MAX_LINE_LENGTH)
    if isinstance(value, Decimal):
        return tomlkit.value(str(value) if value.is_finite() else str(float(value)))
    if isinstance(value, str) and "\n" in value and value[0] != "\n" and "\r" not in value:
        return tomlkit.string(value, multiline=True)
    item: items.Item = tomlkit.item(value)
    return item
