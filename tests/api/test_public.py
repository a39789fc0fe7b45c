import ast
import asyncio
import json
import re
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

import pytest
from support.ballots import OPTIONS, ballot, split

import roundtable

DOC = Path(__file__).parents[2] / "docs" / "python.md"


@pytest.fixture(autouse=True)
def configured(workspace, server):
    workspace.user_folder.mkdir(parents=True)
    config = {"models": [server.model("a"), server.model("b")]}
    (workspace.user_folder / "config.yaml").write_text(json.dumps(config))


def divided(call):
    return split(call) if call.kind == "Ballot" else None


def deadlock(**options):
    return roundtable.discuss("Which store?", options=OPTIONS, max_rounds=1, **options)


def test_the_examples_in_the_manual_run(capsys):
    examples = re.findall(r"```python\n(.*?)```", DOC.read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) >= 5
    names = {}
    for example in examples:
        if awaited := eval(compile(example, DOC.name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            asyncio.run(awaited)
    printed = capsys.readouterr().out
    assert printed.startswith("done PostgreSQL\nPostgreSQL ['software-architect', 'technical-lead']")
    assert "Did you mean 'six-hats'" in printed
    assert "Round 1 is over" in printed
    assert names["event"].kind == "stopped"


def test_importing_the_package_loads_nothing_else():
    code = (
        "import sys, roundtable; print([m for m in sys.modules if m.startswith(('pydantic', 'roundtable.'))])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_public_name_exists_and_is_in_the_manual():
    manual = DOC.read_text(encoding="utf-8")
    for name in roundtable.__all__:
        assert getattr(roundtable, name).__name__ == name
        assert name in manual
    assert not hasattr(roundtable, "prepare")


def test_a_result_is_the_json_summary(cli, tmp_path, monkeypatch):
    (tmp_path / "notes.md").write_text("Ten rows a day.")
    result = asyncio.run(roundtable.discuss("Which store?", project=tmp_path, context=[Path("notes.md")]))
    monkeypatch.chdir(tmp_path)
    assert result.as_json() == cli("show", result.id, "--json").json == roundtable.load("last").as_json()
    assert result.report() == cli("show", "last", "--format", "md").out


def test_an_escalation_waits_and_a_bad_answer_loses_nothing(server):
    server.script = divided
    waiting = asyncio.run(deadlock())
    assert (waiting.status, waiting.question.kind, waiting.decision) == ("waiting", "escalation", None)
    with pytest.raises(roundtable.InputError, match="not one of the choices"):
        asyncio.run(roundtable.answer(waiting, "MongoBD"))
    assert asyncio.run(roundtable.answer(waiting, "MongoDB")).decision == "MongoDB"


def test_a_callback_may_be_async_and_cannot_loop_for_ever(server):
    async def rule(question):
        return "MongoDB" if question.problem else "MongoBD"

    server.script = divided
    assert asyncio.run(deadlock(on_question=rule)).decision == "MongoDB"
    stuck = asyncio.run(deadlock(on_question=lambda _: "MongoBD"))
    assert (stuck.status, "MongoBD" in stuck.question.problem) == ("waiting", True)


def test_closing_a_stream_interrupts_the_run_and_bad_input_reaches_its_reader(server):
    async def first_call(topic):
        async with aclosing(roundtable.stream(roundtable.discuss, topic)) as events:
            async for event in events:
                if event.kind == "calling":
                    return event.run
        return None

    server.latency = 200
    run = asyncio.run(first_call("Which store?"))
    assert roundtable.load(run).status == "interrupted"
    server.latency = 0
    assert asyncio.run(roundtable.resume(run)).status == "done"
    with pytest.raises(roundtable.InputError, match="empty"):
        asyncio.run(first_call(" "))


def test_ask_and_reopen_are_typed(server):
    server.script = lambda call: ballot(call) if call.kind == "Ballot" else None
    first = asyncio.run(roundtable.discuss("Which store?", options=OPTIONS))
    assert (
        asyncio.run(roundtable.ask(first, "Why?", seat="technical-lead")).answers[0].seat == "technical-lead"
    )
    server.script = divided
    [move] = asyncio.run(roundtable.reopen(first, "No joins.", unattended=True)).reopened.moved
    assert (move.seat, move.first_choice) == ("technical-lead", "MongoDB")


@pytest.mark.parametrize(
    "call",
    [
        lambda: roundtable.discuss("Which?", modles=["local"]),
        lambda: roundtable.discuss("Which?", models="local"),
        lambda: roundtable.discuss("Which?", project="missing"),
        lambda: roundtable.resume("last", budgte=1),
        lambda: roundtable.resume("last", models="local"),
        lambda: roundtable.resume("last", max_calls="many"),
    ],
)
def test_bad_arguments_are_refused_by_name(call, table, server):
    table.discuss(max_calls=1)
    with pytest.raises(roundtable.InputError, match=r"modles|models|missing|budgte|max.calls"):
        asyncio.run(call())
    assert len(server.calls) == 1
