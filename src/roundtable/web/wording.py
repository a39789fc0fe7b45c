"""The product's messages name flags and commands. On a page they name the page's own controls."""

import re

from roundtable.inputs.text import visible

_PHRASES = {
    r"chosen by --strategy": "as you chose",
    r"(?<=suggest )--strategy ": "",
    r"use --strategy ([\w-]+)": r"choose the strategy \1",
    r"--participants auto picks": "The facilitator can pick",
    r"Name more with --participants; `roundtable roles` lists them\.": "Add a seat.",
    r"Give it in quotes(, or - to read standard input)?\.": "Type it in.",
    r"pass it with --context": "attach it",
    r"put details in --context": "attach the details",
    r"Start again with --option\.": "Start again, and name the options.",
    r"; -m SEAT=MODEL replaces a model": ", with another model if need be",
    r"To use it: -m ": "To offer it here: roundtable serve -m ",
    r" --persona seats others\.": "",
    r"--short needs": "a short panel needs",
    r"Carry that on with: .* new\b.*": "To carry it on, give no idea or file. Or name another folder.",
    r"Start with: roundtable council run IDEA.*": "Type an idea, or name a file.",
    r"and --from are": "and a file are",
    r"Pass background with --context": "Attach any background",
    r"^(.*) is at not_started\.$": r"Its papers go to \1.",
    r"See them with: roundtable list": "It may have been deleted.",
    r"--since (?=needs|cannot)": "Reviewing only changed sections ",
    r"(?<=eave out )--since": "“Only sections changed since”",
    r"Try --dir |Give one, such as --out ": "Name one, such as ",
    r" with --(dir|out)\.": ".",
    r"or use --out\.": "or name another folder.",
    r"to --agenda\.": "to the agenda items.",
    r"--threshold has": "“Weight needed” has",
    r"Add that role with --participants": "Add a seat for that role",
    r"Drop --pro and --con": "Give no seat a side",
    r"Name it in --pro or in --con\.": "Give it one side.",
    r"Name one in --pro and one in --con\.": "Set one seat to Pro and one to Con.",
    r"Seat one with --reviewer (\S+)=MODEL, .*": r"Add a seat named \1.",
    r"Give it with --why TEXT\.": "Type it in.",
    r"For example: --budget 2 --max-calls 40": "Type a higher one, or leave it empty.",
    r"Meet again with: roundtable reopen .*": "Go on under Follow up.",
}
# A question's details quote the seats, so only those that are wholly the product's own are touched.
_HINTS = {
    r"^To rule in your own words, answer `rule: …`\.$": "",
    r"^Rule on any of them, one a line .*": "",
    r"^Rule with lines such as .*? Any other line is": "Anything that you add below is",
}
_QUOTES_THE_PERSON = "No seat heard this"


def for_the_page(message: str) -> str:
    return _replaced(message, {} if message.startswith(_QUOTES_THE_PERSON) else _PHRASES)


def detail_for_the_page(detail: str) -> str:
    return _replaced(detail, _HINTS)


def _replaced(message: str, phrases: dict[str, str]) -> str:
    for phrase, instead in phrases.items():
        message = re.sub(phrase, instead, message)
    return visible(message)
