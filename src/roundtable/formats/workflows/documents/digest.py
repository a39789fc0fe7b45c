"""What the seats are told of the documents: what stands, without who said it."""

from collections.abc import Sequence

from roundtable.formats.workflows.documents.reading import DECISIONS, FILES
from roundtable.formats.workflows.records import Entry, Shelf
from roundtable.inputs.documents import Document

_READS = {
    "brainstorm": [FILES["brainstorm"]],
    "specs": [FILES["brainstorm"], FILES["specs"]],
    "design": [FILES["specs"], DECISIONS, FILES["design"]],
}
_THIS_RUN = "settled in this run"


def in_words(entry: Entry) -> str:
    links = [f"{name.capitalize()}: {', '.join(found)}" for name, found in entry.links.items() if found]
    parts = [*entry.lines, *links]
    return " ".join(part if part.endswith((".", "?", "!", ":", "。")) else f"{part}." for part in parts)


def digest(shelf: Shelf, entries: Sequence[Entry], workflow: str, topic: str) -> list[Document]:
    documents = []
    for name in [*_READS[workflow], ""]:
        own = [entry for entry in entries if entry.file.partition("/")[0] == name and entry.kind != "CONF"]
        lines = [
            *(line for line in shelf.prose.get(name, []) if line not in topic.splitlines()),
            *(f"{e.id} {e.title}: {in_words(e)}".rstrip(": ") for e in own if e.state == "accepted"),
        ]
        refused = [entry.title for entry in own if entry.state == "rejected"]
        if refused and name in ("", FILES[workflow]):
            lines.append(f"Rejected, so do not propose again: {'; '.join(refused)}")
        if lines:
            documents.append(Document(name=name or _THIS_RUN, text="\n\n".join(lines)))
    return documents
