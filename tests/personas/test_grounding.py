import pytest

from roundtable.formats.personas.grounding import figures, out_of_bounds

KNOWN = figures(["Raise prices by 30%? We have 1,200 customers and pay $4.50 a seat."])


@pytest.mark.parametrize(
    "text",
    [
        "A 30 percent rise on 1200 customers at $4.5.",
        "上涨３０％。",
        "Ring 5 customers in Q3, about B2B.",
        "Assume that 15% leave. Then 15% is the limit.",
        "If 15% leave, we still gain.",
        "See [HEUR-025].",
    ],
)
def test_figures_in_bounds(text):
    assert out_of_bounds([text], [], KNOWN) == ""


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Churn is 5%.", "5%"),
        ("Rivals charge $9.", "$9"),
        ("Margins are 1200%.", "1200%"),
        ("We have 300 customers, if you ask me.", "300"),
        ("It is a 2 million market.", "2 million"),
        ("流失率是47%。", "47%"),
    ],
)
def test_figures_out_of_bounds_until_marked(text, named):
    assert f"it gives {named} with no source" in out_of_bounds([text], [], KNOWN)
    assert out_of_bounds([text], [text], KNOWN) == ""
