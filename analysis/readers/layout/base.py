"""The roles of a grid's columns, as far as they are known."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from normstudy.analysis.readers.formats.base import Format, Parts, Roles, select_columns
from normstudy.analysis.readers.options import COLUMN, FILE, ROW, SHEET, ReadOptions, match_wildcard
from normstudy.analysis.readers.table.column import Column
from normstudy.analysis.readers.table.grid import Grid


@dataclass(frozen=True, eq=False)
class Layout:
    """The columns of ratings in a grid, and the sources of the names that belong to each rating.

    `roles` has "mean" instead of "rater" if the ratings are item means.
    """

    grid: Grid
    format: Format
    options: ReadOptions
    roles: Roles = field(default_factory=dict)
    rating_columns: list[Column] = field(default_factory=list)

    def assign(self, **roles: Parts) -> Self:
        """Return a copy that has `roles` too."""
        return replace(self, roles=self.roles | roles)

    def get_columns(self, *roles: str) -> list[Column]:
        """Return the columns among the sources of `roles`."""
        return select_columns(part for role in roles for part in self.roles.get(role, ()))

    def find_column(self, role: str) -> Column | None:
        """Return the first source of `role`, if that is a column."""
        return next(iter(select_columns(self.roles.get(role, ())[:1])), None)

    @property
    def is_plain(self) -> bool:
        """Whether no tool determines what a row holds."""
        return self.format.row_kind == "Rows"

    @property
    def uses_headings(self) -> bool:
        """Whether a role is taken from the heading of each rating column."""
        return any(COLUMN in parts for parts in self.roles.values())

    @cached_property
    def unused(self) -> list[Column]:
        """The columns that have neither a role nor ratings."""
        used = {column.index for column in (*self.get_columns(*self.roles), *self.rating_columns)}
        return [column for column in self.grid.columns if column.index not in used]

    @cached_property
    def free(self) -> list[Column]:
        """Those of `unused` that are not the tool's own."""
        return [column for column in self.unused if not self.format.is_metadata(column.name)]

    def resolve_parts(self, text: str) -> Parts:
        """Resolve one value of --columns, such as "word+version", "*_rt" or "@row"."""
        grid = self.grid
        is_one_name = text.casefold() in map(str.casefold, grid.header)
        if "*" in text and not is_one_name and (matches := set(match_wildcard(text, grid.header))):
            return tuple(column for column in grid.columns if column.name in matches)
        names = [text] if is_one_name else [name.strip() for name in text.split("+")]
        return tuple(
            name.lower() if name.lower() in (ROW, FILE, SHEET, COLUMN) else grid.get_column(name)
            for name in names
        )

    def format_parts(self, parts: Iterable[Column | str]) -> str:
        """Invert `resolve_parts`."""
        return "+".join(p if isinstance(p, str) else self.grid.get_reference(p) for p in parts)

    def describe(self) -> str:
        """Return the format, and the sources of the roles that are not columns of their name."""
        clauses = []
        for role, parts in self.roles.items():
            names = [p if isinstance(p, str) else p.name and f'"{p.name}"' for p in parts]
            if all(names) and names != [f'"{role}"'] and not role.startswith("participant"):
                clauses.append(f"{role} from {'+'.join(names)}")
        name = "item means" if "mean" in self.roles else self.format.name
        return f"{name}, with {', '.join(clauses)}" if clauses else name
