import pytest

from roundtable.api.guarded import guarded_changes, offered_models, prepare_guarded
from roundtable.api.running import Changes
from roundtable.errors import InputError
from roundtable.inputs.workspace import Workspace

ROLE = "concerns: [cost]\n"


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "notes.md").write_text("Private notes.")
    (tmp_path / "spy.yaml").write_text(ROLE)
    return tmp_path


def configure(project, user="", own=""):
    folder = Workspace(project).user_folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.yaml").write_text(user)
    (project / "roundtable.yaml").write_text(own)
    return Workspace(project)


def plan(workspace, extra=(), **options):
    request = {"topic": "Which queue?", "models": ["manual"], **options}
    return prepare_guarded("discussion", request, workspace, offered_models(workspace, extra))


def test_the_offer_is_the_config_the_flags_and_manual(project):
    workspace = configure(project, user="models: [qa-lead=ollama:a, ollama:b]\nfacilitator: ollama:c")
    assert offered_models(workspace, ["x=ollama:b", "local"]) == [
        "ollama:a",
        "ollama:b",
        "ollama:c",
        "local",
        "manual",
    ]


@pytest.mark.parametrize("spec", ["cli:mine", "compat:m@http://u:secret@127.0.0.1:9/v1", "local", "local:/a"])
@pytest.mark.parametrize("place", ["models", "bound", "facilitator"])
def test_only_offered_models_can_be_named(workspace, spec, place):
    options = {"models": {"models": [spec]}, "bound": {"models": [f"qa-lead={spec}"]}}
    with pytest.raises(InputError, match="not one that the user chose") as refused:
        plan(workspace, ["ollama:a"], **options.get(place, {"facilitator": spec}))
    assert "secret" not in str(refused.value)


def test_nothing_configured_says_how_instead_of_seating_local(workspace):
    with pytest.raises(InputError, match="roundtable init"):
        plan(workspace, models=None)
    assert {seat.model for seat in plan(workspace, ["ollama:a"], models=None).everyone} == {"ollama:a"}


def test_paths_stay_inside_the_project(workspace, project, outside, monkeypatch):
    monkeypatch.setenv("HOME", str(outside))
    (project / "linked.md").symlink_to(outside / "notes.md")
    (project / "docs").symlink_to(outside)
    (project / "roles").mkdir()
    (project / "roles" / "the-spy.yaml").symlink_to(outside / "spy.yaml")
    for options in [
        {"context": [str(outside / "notes.md")]},
        {"context": [f"../{outside.name}/notes.md"]},
        {"context": ["~/notes.md"]},
        {"context": ["linked.md"]},
        {"context": ["docs/notes.md"]},
        {"strategy": f" {outside}/spy.yaml"},
        {"participants": f"qa-lead, {outside}/spy.yaml"},
        {"participants": ["qa-lead", "The_Spy"]},
        {"pro": ["docs/spy.yaml"]},
    ]:
        with pytest.raises(InputError, match="outside the project"):
            plan(workspace, **options)


def test_paths_inside_the_project_work(workspace, project):
    (project / "notes.md").write_text("Ours.")
    (project / "buyer.yaml").write_text(ROLE)
    made = plan(workspace, context=[str(project / "notes.md")], participants="qa-lead,./buyer.yaml")
    assert [document.name for document in made.documents] == ["notes.md"]
    assert [seat.name for seat in made.seats] == ["qa-lead", "buyer"]


@pytest.mark.parametrize("path", [".git/config", ".roundtable/prompts"])
def test_bookkeeping_is_not_context(workspace, path):
    with pytest.raises(InputError, match="private"):
        plan(workspace, context=[path])


@pytest.mark.parametrize(("user", "own"), [("10", "50"), ("50", "10")])
def test_the_lower_configured_cap_holds(project, user, own):
    workspace = configure(project, f"max_calls: {user}\nbudget: 0", f"max_calls: {own}")
    assert plan(workspace).caps.model_dump() == {"budget": 0, "max_calls": 10}
    assert plan(workspace, max_calls=4).caps.max_calls == 4
    for higher in ({"max_calls": 11}, {"budget": 0.01}):
        with pytest.raises(InputError, match="cannot be raised"):
            plan(workspace, **higher)


def test_changes_to_a_run_are_guarded_too(table, project):
    history = table.discuss(max_calls=1)
    workspace = configure(project, "max_calls: 10\nbudget: 1")
    kept = Changes(models=[f"technical-lead={table.server.model('a')}", "manual"], max_calls=10)
    assert guarded_changes(history, kept, workspace, ["manual"]) == kept
    for refused in (
        Changes(max_calls=11),
        Changes(budget=float("nan")),
        Changes(models=["technical-lead=cli:mine"]),
        Changes(facilitator="local"),
    ):
        with pytest.raises(InputError):
            guarded_changes(history, refused, workspace, ["manual"])
