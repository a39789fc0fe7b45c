"""What happens in a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal[
    "started",  # plan
    "resumed",  # caps, models (seat -> replacement)
    "seated",  # seats, when they are chosen during the run
    "stopped",  # status, and outcome, questions or cause and remedy
    "model",  # spec, label, small: a model is ready
    "wave_opened",  # title, seats, said, depth
    "wave_closed",  # seats that replied, absent
    "calling",  # seat, model, worst_usd, priced, prompt (keys of stored texts)
    "called",  # call (seq of its `calling`), seat, and a completion or an error
    "sent_back",  # seat, problems, and the reply if only a gate refused it
    "turn",  # seat, model, reply, flags
    "missed",  # seat, model, cause, remedy
    "takeover",  # seat, model, cause
    "coverage",  # model, shares (document -> share seen)
    "asked",  # a question
    "answered",  # text, by
    "answer_refused",  # problem
    "said",  # text, by
    "recorded",  # type, value
    "remembered",  # value
    "published",  # path, text
    "warning",  # text
    # These two reach listeners but are never journaled.
    "writing",  # seat, words
    "progress",  # text, done, total
]


@dataclass(frozen=True)
class Event:
    """One thing that happened. `step` is a stable name such as `round-2/ballot/qa-lead`."""

    run: str
    kind: Kind
    step: str
    data: dict[str, Any]
    at: float
    seq: int = 0


Listener = Callable[[Event], None]
