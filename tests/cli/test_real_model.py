import pytest


@pytest.mark.real_model
@pytest.mark.timeout(1200)
def test_a_discussion_runs_on_a_real_model(cli, monkeypatch):
    monkeypatch.setenv("ROUNDTABLE_THREADS", "1")
    # So small a model may contradict its own ballot until it loses the quorum; resuming asks again.
    result = cli(
        *("discuss", "Which database should hold our billing ledger?", "--option", "PostgreSQL"),
        *("-m", "local:HuggingFaceTB/SmolLM2-135M-Instruct", "--max-rounds", 1, "--unattended", "--json"),
    )
    for _ in range(5):
        if result.code == 1:
            result = cli("resume", "last", "--json")

    summary = result.json
    assert summary["status"] == "done"
    (count,) = summary["votes"][0]["candidates"]
    assert sorted(count["support"] + count["stand_aside"] + count["block"]) == [
        "software-architect",
        "technical-lead",
    ]
    assert (summary["outcome"]["decision"] == "PostgreSQL") == (len(count["support"]) == 2)
    assert summary["usage"]["output_tokens"] > 20
    assert "SmolLM2-135M-Instruct is a small model" in cli("show", "last").out
