from hypothesis import given, settings
from hypothesis import strategies as st

from roundtable.inputs.documents import Document
from roundtable.inputs.passages import GAP, Excerpt, select
from roundtable.inputs.text import estimate_tokens

FILLER = "The office kitchen is cleaned on weekdays, and the plants are watered too.\n\n" * 80


def test_what_fits_is_given_whole():
    assert select([Document(name="a", text="Short.")], "x", 100) == [Excerpt("a", "Short.", 1.0)]


def test_the_relevant_passage_wins_and_gaps_are_marked():
    fact = "Migrating the databases takes four hours."
    documents = [Document(name="a", text=FILLER), Document(name="b", text=f"{FILLER}{fact}\n\n{FILLER}")]
    other, relevant = select(documents, "How long is the database migration?", 80)
    assert other == Excerpt("a", "", 0.0)
    assert fact in relevant.text
    assert relevant.text.startswith(GAP)
    assert relevant.text.endswith(GAP)


def test_chinese_on_one_giant_line():
    text = "今天天气很好我们去公园" * 2000 + "数据库迁移需要四小时" + "今天天气很好我们去公园" * 2000
    (excerpt,) = select([Document(name="a", text=text)], "数据库迁移多久", 150)
    assert "数据库迁移" in excerpt.text


def test_without_a_match_every_document_shows_its_opening():
    documents = [Document(name=name, text=f"{name} title\n{FILLER}") for name in "ab"]
    assert [excerpt.text[:7] for excerpt in select(documents, "zebra", 500)] == ["a title", "b title"]


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.text("abZ 1.\n#数", max_size=30), st.integers(1, 120)), max_size=4),
    st.text("ab 数", max_size=8),
    st.integers(0, 2000),
)
def test_excerpts_fit_and_are_true_to_their_documents(parts, topic, allowance):
    documents = [Document(name=str(n), text=text * times) for n, (text, times) in enumerate(parts)]
    excerpts = select(documents, topic, allowance)
    assert excerpts == select(documents, topic, allowance)
    assert sum(estimate_tokens(excerpt.text) for excerpt in excerpts) <= allowance
    for document, excerpt in zip(documents, excerpts, strict=True):
        assert excerpt.name == document.name
        assert len(excerpt.text.replace(GAP, "")) == round(excerpt.share * len(document.text))
        position = 0
        for piece in excerpt.text.split(GAP):
            position = document.text.index(piece, position) + len(piece)
