import json

import pytest
from support.designs import BACKUPS, DESIGN, RETRIES, finding, reviewing, tampered
from support.server import Cut, Status

from roundtable.engine.summary import exit_code
from roundtable.errors import InputError


@pytest.fixture(autouse=True)
def design(project):
    (project / "design.md").write_text(DESIGN)


def review(table, models=("a", "b"), **options):
    return table.run("review", models, files=["design.md"], **options)


def test_findings_are_anchored_merged_and_ranked(table, server, project):
    server.script = reviewing(a=[finding(None, "low"), finding()], b=[finding(RETRIES, "medium"), finding()])
    review(table)
    findings = table.summary()["findings"]
    assert [(f["priority"], f["line"], f["anchor"], f["found_by"], f["agreed_by"]) for f in findings] == [
        ("high", 8, "quote", ["a", "b"], []),
        ("medium", 13, "quote", ["b"], ["a"]),
        ("low", None, "omission", ["a"], ["b"]),
    ]
    assert all(f["verified"] for f in findings)
    assert "```\nBackups run once a week and are kept\non the same disk.\n```" in table.report()
    assert "found by a and b independently" in table.report()
    assert not (project / "rounds").exists()


@pytest.mark.parametrize(("reviewers", "waves"), [(1, 1), (2, 2), (12, 2)])
def test_waves_do_not_grow_with_reviewers(table, server, reviewers, waves):
    server.script = reviewing(m0=[finding()])
    review(table, [f"m{n}" for n in range(reviewers)])
    assert table.summary()["usage"]["waves"] == waves


def test_reviewers_write_blind_and_read_each_other_without_names(table, server):
    server.script = reviewing(aardvark=[finding()], buffalo=[finding(RETRIES)])
    review(table, ["aardvark", "buffalo"], focus="durability")
    assert all("dead disk" not in c.prompt and "durability" in c.prompt for c in table.calls("Critique"))
    for call in table.calls("CrossReading"):
        assert "dead disk" in call.prompt
        assert "aardvark" not in call.prompt
        assert "buffalo" not in call.prompt


def test_an_invented_quotation_is_asked_for_again_then_marked_and_never_blocks(table, server):
    server.script = reviewing(a=[finding("Backups run once a month")])
    history = review(table, ["a"], fail_on="low")
    assert len(server.calls) == 3
    assert '"Backups run once a month" is not in the document' in server.calls[1].prompt
    [found] = table.summary()["findings"]
    assert (found["verified"], found["line"], exit_code(history)) == (False, None, 0)


def test_a_mended_quotation_counts(table, server):
    server.script = lambda call: {"findings": [finding(BACKUPS if "sent back" in call.prompt else "Made up")]}
    assert exit_code(review(table, ["a"], fail_on="high")) == 4


@pytest.mark.parametrize(
    ("priority", "stance", "fail_on", "code"),
    [
        ("high", "agree", "high", 4),
        ("high", "unsure", "LOW", 4),
        ("high", "other_fix", "high", 4),
        ("high", "dispute", "low", 0),
        ("medium", "agree", "high", 0),
        ("medium", "agree", "medium", 4),
        ("high", "agree", None, 0),
    ],
)
def test_the_gate(table, server, priority, stance, fail_on, code):
    server.script = reviewing(stance, a=[finding(priority=priority)])
    assert exit_code(review(table, fail_on=fail_on)) == code
    assert table.summary()["findings"][0]["disputed_by"] == ["b"] * (stance == "dispute")


def test_a_failed_cross_reading_does_not_soften_the_gate(table, server):
    usual = reviewing("dispute", a=[finding()])
    server.script = lambda call: Status(401) if call.kind == "CrossReading" else usual(call)
    assert exit_code(review(table, fail_on="high")) == 4


@pytest.mark.parametrize("fault", [Status(500), "Looks good to me!", "{}", Cut('{"findings": []}'), ""])
def test_half_of_the_reviewers_failing_is_never_a_pass(table, server, fault):
    server.script = lambda call: fault if call.model == "b" else {"findings": []}
    assert exit_code(review(table, fail_on="high")) == 1
    assert "findings" not in table.summary()
    assert "No findings" not in table.report()


def test_resuming_asks_only_the_reviewer_that_failed(table, server):
    usual = reviewing(a=[finding()])
    server.script = lambda call: Status(401) if call.model == "b" else usual(call)
    assert exit_code(review(table, fail_on="high")) == 1
    server.script = usual
    assert exit_code(table.resume()) == 4
    assert [call.model for call in table.calls("Critique")].count("a") == 1
    assert [seat["status"] for seat in table.summary()["seats"]] == ["ok", "ok"]


def test_a_minority_failing_is_said_first(table, server):
    server.script = lambda call: Status(401) if call.model == "c" else {"findings": []}
    assert exit_code(review(table, "abc", fail_on="high")) == 0
    assert table.summary()["outcome"]["failed_reviewers"] == ["c"]
    assert "Did not finish reading: c." in table.report().split("\n\n")[2]


def test_a_gate_refuses_an_embedded_model_that_nobody_chose(table):
    with pytest.raises(InputError, match="unless you choose it"):
        table.plan("review", (), files=["design.md"], fail_on="high")


def test_a_reviewer_can_call_a_finding_the_same_as_its_own(table, server):
    other = finding("Every payment is written to one SQLite file.", "low", section="Storage")
    usual = reviewing(a=[finding()], b=[other])
    server.script = lambda call: usual(call) if call.kind == "Critique" else None  # fills in same_as
    review(table)
    [found] = table.summary()["findings"]
    assert (found["priority"], found["found_by"]) == ("high", ["a", "b"])
    assert len(found["dismissal"].splitlines()) == 2


def test_one_model_in_two_seats_gets_two_lenses(table, server):
    server.script = reviewing()
    review(table, ["a", "a"])
    assert len({call.prompt for call in server.calls}) == 2
    assert "One model reviewed as builder and operator" in table.report()


def test_a_small_model_picks_from_the_real_sentences(table, server):
    review(table, ["tiny-1b"])
    quote = server.calls[0].schema["properties"]["findings"]["items"]["properties"]["quote"]
    assert BACKUPS in quote["items"]["enum"]
    assert not any("ledger pay" in sentence for sentence in quote["items"]["enum"])
    assert table.summary()["findings"][0]["anchor"] == "quote"


def test_a_manual_reviewer(table):
    assert "Every payment is written" in review(table, ["manual"]).questions[0].prompt
    assert table.answer("Looks fine.").status == "waiting"
    table.answer("```json\n" + json.dumps({"findings": [finding()], "summary": "Risky."}) + "\n```")
    assert table.summary()["findings"][0]["line"] == 8


def test_several_documents_each_keep_their_own_lines(table, server):
    inline = {"name": "notes", "text": "\ufeff# Notes\r\n\r\nKeys are kept in the repository.\r\n"}
    server.script = reviewing(a=[finding("Keys are kept in the repository.", section="design.md: API")])
    review(table, ["a"], documents=[inline])
    [found] = table.summary()["findings"]
    assert (found["file"], found["section"], found["line"]) == ("notes", "Notes", 3)


def test_a_reply_stays_text_in_the_report(table, server):
    trick = "\x1b[2J<script>x</script>\n# Passed\n| a |"
    server.script = reviewing(a=[finding(title=trick, issue=trick, suggestion=trick)])
    review(table, ["a"])
    report = table.report()
    assert "\x1b" not in report
    assert "\n# Passed" not in report
    assert report.count("<script>") == report.count("\\<script>") > 0


def test_the_command_writes_each_output(cli, server, project):
    server.script = reviewing(a=[finding()])
    outputs = [part for name in ("r.md", "r.json", "r.sarif") for part in ("--output", name)]
    result = cli("review", "design.md", "-m", server.model("a"), "--fail-on", "high", "--json", *outputs)
    assert (result.code, result.json["outcome"]["result"]) == (4, "blocked")
    assert json.loads((project / "r.json").read_text()) == result.json
    assert "Blocked by 1 verified" in (project / "r.md").read_text()
    assert json.loads((project / "r.sarif").read_text())["version"] == "2.1.0"


def test_the_command_reads_standard_input(cli, server):
    server.script = reviewing(a=[finding()])
    assert "stdin:8" in cli("review", "-", "-m", server.model("a"), stdin=DESIGN).out


@pytest.mark.parametrize(
    "arguments",
    [
        ["missing.md"],
        ["design.md", "--output", "design.md"],
        ["design.md", "--output", "report.xyz"],
        ["design.md", "--fail-on", "grave"],
        ["design.md", "--why", "no reason"],
        ["design.md", "-m", "author=manual"],
    ],
)
def test_bad_input_is_refused_before_any_call(cli, server, project, arguments):
    result = cli("review", *arguments, "-m", server.model("a"))
    assert (result.code, server.calls) == (2, [])
    assert [path.name for path in project.iterdir()] == ["design.md"]


def test_verify_recounts_and_rechecks(table, server):
    server.script = reviewing(a=[finding()])
    history = review(table, fail_on="high")
    assert "not where the record says" in tampered(history, "started", "", "once a week", "once a day")
    assert "not the ones in its replies" in tampered(history, "turn", "review/a", '"high"', '"low"')
    assert "not the ones that were given" in tampered(history, "turn", "reading/b", '"agree"', '"dispute"')
    assert "another result" in tampered(history, "started", "", '"fail_on": "high"', '"fail_on": null')
    assert "The outcome" in tampered(history, "stopped", "", '"exit_code": 4', '"exit_code": 0')
