import json
import re
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundtable.models.embedded.grammar import compile_grammar

GBNF_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\[(?:[^\]\\]|\\.)*\]|\{[\d,]+\}|[a-z][a-z0-9-]*|\S')


def matcher(schema):
    """The grammars have no recursion, so each can be unfolded into a regular expression."""
    rules = dict(line.split(" ::= ", 1) for line in compile_grammar(schema).splitlines() if line)

    def unfold(token):
        if token[0] == '"':
            return f"(?:{re.escape(token[1:-1].encode().decode('unicode_escape'))})"
        if token in rules:
            return f"(?:{''.join(map(unfold, GBNF_TOKEN.findall(rules[token])))})"
        return token

    return re.compile(unfold("root")).fullmatch


def admits(schema, value):
    return bool(matcher(schema)(json.dumps(value, ensure_ascii=False, separators=(",", ":"))))


@pytest.mark.parametrize(
    ("count", "text"),
    [
        (1, "Writes take 0.5 seconds on Node.js 20.11.1."),
        (1, "Use a queue, e.g. Redis, or ASP.NET vs. hooks."),
        (1, "Read the .env file: it costs $1,000."),
        (1, "Call `this.setState` in `app.py`."),
        (2, "Call React.Component in app.py. Then wait."),
        (1, "No final stop"),
        (1, 'Saying "fast" is not a plan!'),
        (2, 'He said "no." Why?'),
        (2, "先迁移。再测试！"),
        (1, "Übung macht's."),
        (5, "One.\n\nTwo. Three."),
    ],
)
def test_whole_sentences_are_admitted(count, text):
    assert admits({"type": "string", "x-sentences": count}, text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        " ",
        "...",
        "…",
        "-",
        "a. b. c.",
        "好。好。好。",
        "a. b.Then",
        "a. b.json",
        "a. SQLite.SQLite is",
        "It is ",
        "They are:",
        "a.\nb.",
        "a  b",
    ],
)
def test_placeholders_stumps_and_extra_sentences_are_not(text):
    assert not admits({"type": "string", "x-sentences": 2}, text)


def test_an_exclamation_cannot_go_on_as_an_operator():
    sentence = {"type": "string", "x-sentences": 1}
    assert admits(sentence, "Check that a != b.")
    assert not admits(sentence, "Listen up, friend!=I")


def test_the_first_sentence_can_be_held_to_a_length():
    reason = {"type": "string", "x-sentences": 2, "minLength": 12}
    assert admits(reason, "It keeps the books straight. Good.")
    assert not admits(reason, "Support")
    assert not admits(reason, "Yes. It keeps the books straight.")


def test_a_phrase_is_one_clause():
    phrase = {"type": "string", "x-phrase": True}
    assert admits(phrase, "Move to Node.js 20")
    assert not admits(phrase, "Move now. Test later")
    assert not admits(phrase, "we should move the data over now, and")
    assert not admits(phrase, "")


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.text(), min_size=1, max_size=3))
def test_any_text_can_be_an_enum_value(values):
    schema = {"type": "string", "enum": [*values, 'Say "no" \\ 不 🙂']}
    assert all(admits(schema, value) for value in schema["enum"])
    assert not admits(schema, "".join(schema["enum"]) + "x")


@pytest.mark.parametrize(("low", "high"), [(1, 5), (0, 100), (-12, 7), (-30, -9), (95, 1203), (0, 0)])
def test_integers_are_exactly_those_in_range(low, high):
    match = matcher({"type": "integer", "minimum": low, "maximum": high})
    assert [n for n in range(-50, 1400) if match(str(n))] == list(range(low, high + 1))
    assert not match("01")


@pytest.mark.parametrize(("low", "high"), [(0, 100), (7, 29), (-150, 325), (50, 120), (110, 190)])
def test_numbers_are_exactly_the_hundredths_in_range(low, high):
    match = matcher({"type": "number", "minimum": low / 100, "maximum": high / 100})
    assert [n for n in range(-400, 400) if match(f"{n / 100:.2f}")] == list(range(low, high + 1))
    assert [n for n in range(-4, 5) if match(str(n))] == [n for n in range(-4, 5) if low <= n * 100 <= high]
    assert not match("0.255")


@pytest.mark.parametrize(("least", "most"), [(0, 0), (0, 1), (0, 2), (1, 1), (2, 3)])
def test_array_lengths(least, most):
    schema = {"type": "array", "items": {"type": "boolean"}, "minItems": least, "maxItems": most}
    assert [n for n in range(5) if admits(schema, [True] * n)] == list(range(least, most + 1))


def test_unique_choices_cannot_repeat():
    schema = {"type": "array", "items": {"enum": list("abc")}, "minItems": 2, "uniqueItems": True}
    for items in (items for size in range(5) for items in product("abc", repeat=size)):
        assert admits(schema, items) == (len(set(items)) == len(items) >= 2)


def test_objects_are_compact_whole_and_in_order():
    inner = {"type": "object", "properties": {"quote": {"type": "string"}}}
    match = matcher({"type": "object", "properties": {"why": inner, "ok": {"type": "boolean"}}})
    assert match('{"why":{"quote":"a\\n\\"b\\". c"},"ok":true}')
    assert match('{"why": {"quote": ""}, "ok": true}')
    assert not match('{\n  "why":{"quote":""},"ok":true}')
    assert not match('{"ok":true,"why":{"quote":""}}')
    assert not match('{"why":{"quote":""}}')
