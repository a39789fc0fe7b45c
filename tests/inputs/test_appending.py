import pytest

from roundtable.errors import InputError
from roundtable.inputs.appending import appended
from roundtable.inputs.encodings import UNICODE


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_new_text_follows_the_encoding_and_line_ends(encoding, mark, end):
    old = f"{mark}Zoe\u0308 saw a flood.{end}"
    assert appended(old.encode(encoding), "“New”\n", "x") == f"{old}“New”{end}".encode(encoding)


@pytest.mark.parametrize(
    "data", ["Příliš velká povodeň".encode("cp1250"), "Žluťoučký ".encode() + b"caf\xe9"]
)
def test_a_guessed_encoding_is_refused(data):
    with pytest.raises(InputError, match="not saved as Unicode"):
        appended(data, "New", "x")
