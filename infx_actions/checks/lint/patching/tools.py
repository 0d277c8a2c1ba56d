"""What the arguments of common tools mean: which files they write, and what they install."""

import posixpath
import re

from infx_actions.core.shell import SimpleCommand

_COPIES = ("cp", "mv", "ln", "rsync", "install")
_IN_PLACE = re.compile(r"-[a-zA-Z\d]{0,3}i|--in-place")


def destinations(simple: SimpleCommand) -> list[str]:
    """The files that a command creates or overwrites."""
    found = list(simple.outputs)
    if simple.program in _COPIES and simple.operands:
        folder = simple.option("--target-directory" if simple.program == "rsync" else "-t")
        found.append(folder or simple.operands[-1])
    elif simple.program == "tee":
        found += simple.operands
    elif simple.program in ("curl", "wget"):
        found.append(simple.option("-[a-zA-Z]*[oOP]|--output|--output-document"))
    elif simple.program == "unzip":
        found.append(simple.option("-d"))
    elif simple.program == "tar" and re.match(r"-?[a-z]*x|--extract", "".join(simple.words[1:2])):
        found.append(simple.option("-C|--directory"))
    return [path for path in found if path]


def edited_in_place(simple: SimpleCommand, previous: SimpleCommand) -> list[str]:
    """The files of `sed -i` or `perl -i`, also where `find` supplies them."""
    start = next((at for at, word in enumerate(simple.words) if word in ("sed", "perl")), None)
    if start is None or not any(map(_IN_PLACE.match, simple.words[start:])):
        return []
    if simple.program in ("find", "xargs"):
        search = simple if simple.program == "find" else previous
        if search.program != "find" or not search.operands:
            return search.operands[-1:] or ["$FILES"]
        return [posixpath.join(search.operands[0], search.option("-i?name|-path") or "*")]
    words = simple.words[start:]
    after_option = [re.fullmatch(r"-[a-zA-Z\d]*[ef]|--expression", word) for word in words]
    files = [
        word
        for word, is_expression in zip(words[1:], after_option, strict=False)
        if word and not (is_expression or word.startswith("-"))
    ]
    return files if any(after_option) else files[1:]


def cloned(clone: SimpleCommand) -> tuple[str, str]:
    """The address of a `git clone`, and the folder that it makes."""
    with_value = ("-b", "--branch", "--depth", "-c", "--config", "-o", "--origin", "-j", "-C")
    pairs = zip(clone.words, clone.words[1:], strict=False)
    words = [w for before, w in pairs if before not in with_value and not w.startswith("-")]
    address, *folder = [word for word in words if word != "clone"] or [""]
    return address, folder[0] if folder else posixpath.basename(address).removesuffix(".git")


def pip_arguments(simple: SimpleCommand) -> list[str]:
    """What `pip install` is asked for, however pip is called."""
    call = re.search(r"(?i)(?<![a-z])pip3?\}?(?: -\S+)*[ _]install (.*)", " ".join(simple.words))
    if not call or not any(re.search(r"(?i)pip\S*$", w) and " " not in w for w in simple.words):
        return []
    with_value = r"(?:-[ifrc]|--(?:extra-)?index-url|--find-links|--python|--target|--no-binary)"
    return re.sub(rf"(?<!\S)(?:{with_value} \S+|-\S+)", "", call[1]).split()


def project_name(requirement: str) -> str:
    """The name in a requirement, a wheel's path or a repository's address."""
    if repository := re.search(
        r"(?:github|gitlab)\.com[/:][^/]+/([\w-]+)(?:\.git|[@#]|$)", requirement
    ):
        return repository[1]
    name = posixpath.basename(requirement.partition("@")[0].rstrip("/"))
    return re.split(r"[=<>~!\[;*]|\.git\b|-[\d$*]", name)[0].rstrip("-")
