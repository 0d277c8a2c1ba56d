"""A project's tables, and the choice of one for a deployment."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from infx_actions.checks.golden.identities import (
    DEFAULT_FAMILY,
    PLAIN_SAMPLING,
    Identity,
    identity_from_name,
    read_identities,
    stem_of,
)
from infx_actions.checks.golden.settings import golden_settings
from infx_actions.checks.golden.tables import GoldenTable, parse_table
from infx_actions.core.errors import InfxError, InputError
from infx_actions.core.project import Project
from infx_actions.core.text import did_you_mean, listing
from infx_actions.core.yaml_loader import load_yaml

_IDENTITIES = "identities"
# Engines' other names for a cache's data type. `auto` states none.
_CACHE_TYPES = {"fp8_e4m3": "fp8", "bfloat16": "bf16", "auto": ""}


class Query(NamedTuple):
    """A deployment's traits.

    An empty one is not stated, and fits only tables that do not select on it. None cannot be
    known here, and fits any table.
    """

    model: str
    method: str | None = None
    sampling: str | None = ""
    draft_model: str | None = ""
    verify: str | None = None
    draft_cache: str | None = None


class GoldenLength(NamedTuple):
    table: GoldenTable
    mode: str
    draft_length: int
    acceptance: float


class Library:
    """A project's golden tables.

    A table is read when it is needed, so a broken one stops only its own model.
    """

    def __init__(self, project: Project) -> None:
        self.project = project
        self.settings = golden_settings(project.settings)
        self.folders = [project.path(folder) for folder in self.settings.folders]
        self._tables: dict[str, GoldenTable] = {}

    @cached_property
    def _paths(self) -> list[str]:
        for folder in self.folders:
            names = self.project.revision.names(folder)
            if found := [f"{folder}/{name}" for name in names if name.endswith((".yaml", ".yml"))]:
                return found
        return []

    @property
    def files(self) -> list[str]:
        return [path for path in self._paths if stem_of(path) != _IDENTITIES]

    @property
    def absence(self) -> str:
        folders = " or ".join(f"`{folder}`" for folder in self.folders)
        return f"There are no golden tables in {folders}. Add them, or set `golden.folders`."

    @cached_property
    def identities(self) -> dict[str, Identity]:
        listed: dict[str, Identity] = {}
        for path in set(self._paths) - set(self.files):
            listed |= read_identities(load_yaml(self._read(path), path))
        # Beside a list of identities, a table that it leaves out is never chosen.
        return {
            path: listed.get(stem_of(path), Identity((), ""))
            if listed
            else identity_from_name(stem_of(path), self.settings)
            for path in self.files
        }

    @property
    def prefixes(self) -> set[str]:
        return {prefix for identity in self.identities.values() for prefix in identity.prefixes}

    def table(self, path: str) -> GoldenTable:
        if path not in self._tables:
            self._tables[path] = parse_table(self._read(path), path)
        return self._tables[path]

    def candidates(self, query: Query, among: Sequence[str] = ()) -> list[GoldenTable]:
        """The tables that may be the deployment's: one, if enough is known of it."""
        model = query.model.lower()
        paths = [path for path, identity in self.identities.items() if model in identity.prefixes]
        fitting = {
            path: rank
            for path in among or paths
            if (rank := self._rank(self.identities[path], query)) is not None
        }
        if not fitting and query.sampling == "":
            return self.candidates(query._replace(sampling=PLAIN_SAMPLING), among)
        best = max(fitting.values(), default=0)
        return [self.table(path) for path, rank in fitting.items() if rank == best]

    def lookup(self, query: Query, mode: str, draft_length: int) -> GoldenLength:
        """One value, or an error that says what is missing. `model` may be the table's own name."""
        if not self.files:
            raise InfxError(self.absence)
        prefix, named = self._resolved(query.model)
        query = query._replace(model=prefix)
        tables = self.candidates(query, named)
        if len(tables) != 1:
            names = listing(
                f"`{stem_of(path)}`"
                for path, identity in self.identities.items()
                if query.model in identity.prefixes
            )
            raise InfxError(
                f"{'Several tables' if tables else 'No tables'} of `{query.model}` fit. It has "
                f"{names}. Choose with --method, --draft-sample, --draft-model, --verify or "
                "--draft-kv-cache-dtype."
            )
        (table,) = tables
        if mode not in table.modes:
            raise InfxError(f"{table.file} has no `{mode}` values. Measure and add them.")
        acceptance = table.at(mode, draft_length)
        if acceptance is None:
            lengths = listing(sorted(table.modes[mode]))
            raise InfxError(
                f"{table.file} has no value at draft length {draft_length}. Use one of {lengths}."
            )
        return GoldenLength(table, mode, draft_length, acceptance)

    def _resolved(self, model: str) -> tuple[str, list[str]]:
        """The model's prefix and, if it was given by the name in its tables, those tables."""
        if model.lower() in self.prefixes:
            return model.lower(), []
        # Any table may bear the name, so one that cannot be read fails the lookup.
        named = [
            path
            for path, identity in self.identities.items()
            if identity.prefixes and self.table(path).model.lower() == model.lower()
        ]
        if named:
            return self.identities[named[0]].prefixes[0], named
        known = sorted(self.prefixes)
        remedy = did_you_mean(model, known) or f"There are tables for {listing(known)}."
        raise InfxError(f"`{model}` has no golden table. {remedy}")

    def _rank(self, identity: Identity, query: Query) -> int | None:
        """How many stated traits a table shares with the deployment; None if one differs."""
        method = query.method and (self.settings.method(query.model, query.method) or query.method)
        cache = query.draft_cache and _CACHE_TYPES.get(query.draft_cache, query.draft_cache)
        traits = [
            (identity.method, method, identity.method == method),
            (identity.sampling, query.sampling, identity.sampling == query.sampling),
            (identity.verify, query.verify, identity.verify == query.verify),
            (identity.draft_cache, cache, identity.draft_cache == cache),
            (identity.family, query.draft_model, self._is_of_family(query, identity.family)),
        ]
        compared = [same for stated, known, same in traits if stated and known is not None]
        return len(compared) if all(compared) else None

    def _is_of_family(self, query: Query, family: str) -> bool:
        draft = (query.draft_model or "").lower()
        if family != DEFAULT_FAMILY:
            return family in draft
        own = (each for each in self.identities.values() if query.model.lower() in each.prefixes)
        named = {*self.settings.draft_families, *(each.family for each in own)}
        return not any(name in draft for name in named - {"", DEFAULT_FAMILY})

    def _read(self, path: str) -> bytes:
        data = self.project.revision.read(path)
        if data is None:
            raise InputError.at(
                "unreadable", path, 1, "This is no file. Repair or remove the link."
            )
        return data
