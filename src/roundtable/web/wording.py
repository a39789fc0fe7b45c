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
    r"^To rule in your own words, answer `rule: …`\.$": "",
    r"^Rule on any of them, one a line .*": "",
    r" --persona seats others\.": "",
    r"--short needs": "a short panel needs",
    r"^Rule with lines such as .*? Any other line is": "Anything that you add below is",
    r"Carry that on with: .* new\b.*": "To carry it on, give no idea or file. Or name another folder.",
    r"Start with: roundtable council run IDEA.*": "Type an idea, or name a file.",
    r"and --from are": "and a file are",
    r"Pass background with --context": "Attach any background",
    r"^(.*) is at not_started\.$": r"Its papers go to \1.",
    r"See them with: roundtable list": "It may have been deleted.",
}


def for_the_page(message: str) -> str:
    for phrase, instead in _PHRASES.items():
        message = re.sub(phrase, instead, message)
    return visible(message)
