"""What a person may save or type, in every format."""

import unicodedata

import pytest
from support.scenarios import FILES, NOTES, files_in

from roundtable.errors import InputError

SAVINGS = [("utf-8-sig", "NFD"), ("utf-16", "NFC"), ("cp1252", "NFC")]


def test_files_give_the_same_plan_however_they_were_saved(rig):
    def planned():
        return rig.scenario.plan(rig.server, rig.workspace, context=["notes.md"]).model_dump(exclude={"seed"})

    (rig.project / "roundtable.yaml").write_text("# Café\nmax_calls: 77\n", encoding="utf-8")
    clean, files = planned(), files_in(rig.project)
    assert repr(NOTES) in repr(clean)
    assert FILES.keys() < files.keys()
    for encoding, form in SAVINGS:
        for name, data in files.items():
            text = unicodedata.normalize(form, data.decode()).replace("\n", "\r\n")
            (rig.project / name).write_bytes(text.encode(encoding))
        assert planned() == clean


def test_bad_input_is_refused_before_any_call(rig):
    (rig.project / "empty.md").write_text(" \n")
    (rig.project / "photo.md").write_bytes(b"\x89PNG\r\n\x1a\n\0\0")
    refusals = [
        ({"context": ["empty.md"]}, "empty.md is empty"),
        ({"context": ["photo.md"]}, "photo.md is not a text file"),
        ({"context": ["gone.md"]}, "gone.md does not exist"),
        ({"models": ["openai:gpt-5"] * len(rig.scenario.models)}, "OPENAI_API_KEY is not set"),
        ({rig.scenario.subject: "x" * 20_001}, "20,000|80"),
        *([] if rig.name == "review" else [({rig.scenario.subject: " \r\n"}, "empty|name|idea")]),
    ]
    for options, cause in refusals:
        with pytest.raises(InputError, match=cause):
            rig.begin(**options)
    (rig.project / "roundtable.yaml").write_text("budget: 1\nbudget: 2\n")
    with pytest.raises(InputError, match=r"roundtable\.yaml, line 2: duplicate key"):
        rig.begin()
    assert rig.server.calls == []


@pytest.mark.parametrize(
    ("name", "folder"), [("panel", "logs/"), ("design", ".s2s/"), ("persona-new", "personas/")]
)
@pytest.mark.parametrize("typed", ["../../x/.. 🎉", "涨价吗"])
def test_any_subject_gives_file_names_inside_the_output_folder(rig_for, name, folder, typed):
    rig = rig_for(name)
    before = files_in(rig.project)
    history = rig.run(
        lambda call, text: text.replace('"title": "', f'"title": "{typed}'), **{rig.scenario.subject: typed}
    )
    assert files_in(rig.project).keys() - before.keys() == history.files.keys() != set()
    assert all(path.startswith(folder) and "/." not in path for path in history.files)
