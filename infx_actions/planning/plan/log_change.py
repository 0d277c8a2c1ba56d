"""The changelog on both sides of a change."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from infx_actions.core.change import Change
from infx_actions.core.document import Document
from infx_actions.core.errors import InputError
from infx_actions.core.files import decode_leniently
from infx_actions.core.findings import Finding
from infx_actions.core.project import Project
from infx_actions.core.revisions import WorkingTree
from infx_actions.core.yaml_loader import parse_yaml
from infx_actions.planning.plan.alignment import Alignment, align
from infx_actions.planning.settings import sweeps_touched


class LogFiles(NamedTuple):
    path: str
    base: bytes
    head: bytes


class LogChange(NamedTuple):
    base: Document
    head: Document
    alignment: Alignment
    findings: list[Finding]


def changelog_path(project: Project, given: str | None) -> str:
    """The changelog's path in the repository.

    A path is tried in the project's folder first, so that a change can span its move.
    """
    path = given or project.layout.changelog
    for folder in project.layout.folders:
        path = path.removeprefix("./").removeprefix(f"{folder}/")
    tries = [project.path(path), os.path.normpath(given or path)]
    return next(filter(project.revision.exists, tries), tries[0])


def read_log_files(change: Change, given: str | None) -> LogFiles:
    if given and os.path.isabs(given):
        given = os.path.relpath(Path(given).resolve(), change.git.root)
    path = changelog_path(change.head, given)
    head = change.head.revision.read(path)
    if head is None and not given and sweeps_touched(change.head.settings):
        return LogFiles(path, b"", b"")
    if head is None:
        raise change.head.missing(path)
    if isinstance(change.head.revision, WorkingTree) and b"\r\n" in head:
        # core.autocrlf puts CRLF in the working tree that a commit would not hold.
        plain, hash_object = head.replace(b"\r\n", b"\n"), ("hash-object", "--stdin")
        stored = change.git.run(*hash_object, "--path", path, stdin=head)
        head = plain if stored == change.git.run(*hash_object, stdin=plain) else head
    return LogFiles(
        path, change.base.revision.read(changelog_path(change.base, given)) or b"", head
    )


def entries_of(document: Document) -> list[Any]:
    if document.data is None or isinstance(document.data, list):
        return document.data or []
    message = "The changelog is a list. Start each entry with `- config-keys:` in column 0."
    raise InputError([document.finding("schema", (), message)])


def compare_logs(files: LogFiles) -> LogChange:
    path = files.path
    # Bytes that are not UTF-8 are the `encoding` rule's to report, and no reason to stop.
    base_text, head_text = decode_leniently(files.base), decode_leniently(files.head)
    try:
        head = parse_yaml(head_text, path)
    except InputError as error:
        return _after_a_broken_base(base_text, head_text, path, error)
    findings = []
    try:
        base = head if base_text == head_text else parse_yaml(base_text, path)
        entries_of(base)
    except InputError:
        base = _salvaged(base_text, head)
        message = "The base's changelog does not parse, so entries count as old by their `pr-link`."
        findings.append(Finding("yaml-syntax", "warning", path, 1, message))
    return LogChange(base, head, align(entries_of(base), entries_of(head)), findings)


def _after_a_broken_base(base: str, head: str, path: str, error: InputError) -> LogChange:
    """Appending to a changelog that others broke is no fault of this change."""
    if not (head.startswith(base) and error.findings[0].line <= base.count("\n")):
        raise error
    try:
        parse_yaml(base, path)
    except InputError:
        tail = parse_yaml("\n" * base.count("\n") + head[len(base) :], path)
        inherited = error.findings[0].at_most_warning("The base has this fault too.")
        return LogChange(parse_yaml("", path), tail, align([], entries_of(tail)), [inherited])
    raise error


def _salvaged(base_text: str, head: Document) -> Document:
    """The head's entries that a base which does not parse had too, by their links."""
    links: dict[str, int] = {}
    for link in re.findall(r"""(?m)^[ \t-]*pr-link:[ \t]*["']?([^\s"']+)""", base_text):
        links[link] = links.get(link, 0) + 1
    old = []
    for entry in entries_of(head):
        link = str(entry.get("pr-link")) if isinstance(entry, dict) else ""
        if links.get(link):
            links[link] -= 1
            old.append(entry)
    return Document(head.file, "", old, {})
