"""A small design to criticise, and the replies that scripts make of it."""

DESIGN = """\
# Ledger

A service that records payments.

## Storage

Every payment is written to one SQLite file.
Backups run once a week and are kept
on the same disk.

## API

Clients retry a failed request until it succeeds.

```sh
# not a heading
ledger pay 10
```

## Rollout

We switch all customers over on one night.
"""
BACKUPS = "Backups run once a week and are kept on the same disk."
RETRIES = "Clients retry a failed request until it succeeds."
ISSUES = {
    BACKUPS: "A dead disk takes the ledger and every backup with it.",
    RETRIES: "A reply lost in transit makes the client pay twice.",
}


def finding(quote=BACKUPS, priority="high", **changes):
    issue = ISSUES.get(quote, "Nothing says how to go back if the night fails.")
    return {
        "section": {BACKUPS: "Storage", RETRIES: "API"}.get(quote, "Rollout"),
        "quote": [quote] if quote else [],
        "issue": issue,
        "suggestion": "Plan for that case.",
        "rationale": "Money is at stake.",
        "title": " ".join(issue.split()[:3]),
        "dimension": "risk",
        "priority": priority,
        **changes,
    }


def reviewing(stance="agree", **findings):
    """A script in which each model raises the findings given under its name."""

    def script(call):
        if call.kind == "Critique":
            return {"findings": findings.get(call.model, [])}
        if call.kind == "CrossReading":
            labels = call.schema["properties"]["opinions"]["properties"]
            return {"opinions": {label: {"stance": stance, "same_as": []} for label in labels}}
        return None

    return script
