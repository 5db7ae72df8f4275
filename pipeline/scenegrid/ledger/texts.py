"""The texts of passages: in the ledger or, for adult beats, in the ignored data/private/."""

import hashlib
from pathlib import Path

from scenegrid.definition.fields import key_of
from scenegrid.ledger.read import Ledger
from scenegrid.project import Project


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def keep_private(project: Project, name: str, text: str) -> None:
    # The folder ignores itself, whatever the repository's own .gitignore says. Writing the rule
    # each time would leave a moment in which a kill could empty it.
    rule = project.private / ".gitignore"
    if not rule.is_file() or rule.read_bytes() != b"*\n":
        project.private.mkdir(mode=0o700, exist_ok=True)
        rule.write_bytes(b"*\n")
    _private_path(project, name).write_bytes(text.encode())


def is_kept(project: Project, name: str) -> bool:
    return _private_path(project, name).is_file()


def passage_texts(project: Project, ledger: Ledger, passages: set[str]) -> dict[str, str]:
    """The texts of these passages, less those that are gone."""
    ledger.put("wanted", {"passage": "VARCHAR"}, ([passage] for passage in passages))
    fields = dict.fromkeys(("kind", "passage", "text", "sha256"), "VARCHAR")
    scan = ledger.scan(fields, among="FROM passages SEMI JOIN wanted USING (passage)")
    texts = {}
    for row in ledger.rows(f"FROM {scan} SEMI JOIN wanted USING (passage) WHERE kind = 'passage'"):
        name = row["passage"]
        if row["text"] is not None:
            texts[name] = row["text"]
        elif is_kept(project, name):
            text = _private_path(project, name).read_bytes().decode(errors="replace")
            if sha256(text) == row["sha256"]:
                texts[name] = text
    return texts


def _private_path(project: Project, name: str) -> Path:
    return project.private / f"{key_of(name)}.txt"
