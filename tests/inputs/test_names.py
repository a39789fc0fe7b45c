import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundtable.errors import InputError
from roundtable.inputs.names import nearest, normal_name, pick, slug

KNOWN = ["standard", "six-hats", "qa-lead"]


@pytest.mark.parametrize("typed", ["Six Hats", "SIX_HATS", " six–hats ", "SixHats", "ｓｉｘ hats"])
def test_names_are_accepted_as_people_type_them(typed):
    assert pick(typed, iter(KNOWN), "strategy") == "six-hats"


def test_a_typo_gets_a_suggestion_and_the_list():
    with pytest.raises(InputError) as caught:
        pick("standrad", KNOWN, "strategy")
    assert caught.value.cause == "Unknown strategy 'standrad'."
    assert caught.value.remedy == "Did you mean 'standard'? Choose from: standard, six-hats, qa-lead."


def test_nearest_and_normal_names():
    assert normal_name("QA_Lead") == "qa-lead"
    assert nearest("qa", KNOWN) == "qa-lead"
    assert nearest("zebra", KNOWN) is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("../../etc/passwd", "etc-passwd"),
        ("What's the Café's plan?", "whats-the-cafes-plan"),
        ("数据库选型", "数据库选型"),
        ("Новый план", "новый-план"),
        ("हिन्दी योजना", "हिन्दी-योजना"),
        ("🚀❤️", "untitled"),
        ("CON", "x-con"),
        ("word " * 9 + "extraordinary", "-".join(["word"] * 9)),
    ],
)
def test_slugs(text, expected):
    assert slug(text) == expected


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text(), st.integers(1, 300), st.integers(1, 30))
def test_a_slug_is_always_a_safe_file_name(text, limit, repeats):
    name = slug(text * repeats, limit)
    assert 0 < len(name) <= limit
    assert len(name.encode()) <= 150
    assert name == name.lower().strip("-")
    assert name.isprintable()
    assert not set(name) & set('<>:"/\\|?*. ')
