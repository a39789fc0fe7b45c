"""The four streaming formats that the scripted server speaks, each as a list of events."""

from dataclasses import dataclass

PIECE = 200  # characters in one streamed event


@dataclass
class Reply:
    """Raw text, with full control of what the server reports about it."""

    text: str
    input_tokens: int | None = None  # default: a token for every four characters of the prompt
    output_tokens: int | None = None
    cached_tokens: int = 0
    finish: str | None = "stop"  # "stop", "length", "refusal", or None to end without a reason
    reasoning: str = ""
    usage: bool = True

    @property
    def pieces(self):
        size = max(PIECE, len(self.text) // 50)
        return [self.text[start : start + size] for start in range(0, len(self.text), size)]


def chat_events(reply, model):
    def chunk(choices, **rest):
        return {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model} | {
            "choices": choices,
            **rest,
        }

    def delta(content, finish=None):
        return chunk([{"index": 0, "delta": content, "finish_reason": finish}])

    events = [delta({"role": "assistant", "content": ""})]
    if reply.reasoning:
        events.append(delta({"reasoning_content": reply.reasoning}))
    field = "refusal" if reply.finish == "refusal" else "content"
    events += [delta({field: piece}) for piece in reply.pieces]
    if reply.finish is None:
        return events
    events.append(delta({}, "stop" if reply.finish == "refusal" else reply.finish))
    usage = {
        "prompt_tokens": reply.input_tokens,
        "completion_tokens": reply.output_tokens,
        "total_tokens": reply.input_tokens + reply.output_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
    }
    return [*events, *([chunk([], usage=usage)] if reply.usage else []), "[DONE]"]


def responses_events(reply, model):
    response = {"id": "r", "object": "response", "created_at": 1, "model": model, "output": []}
    item = {"type": "message", "id": "m", "role": "assistant", "status": "in_progress", "content": []}
    place = {"item_id": "m", "output_index": 0, "content_index": 0}
    kind = "response.refusal.delta" if reply.finish == "refusal" else "response.output_text.delta"
    events = [
        {"type": "response.created", "response": response | {"status": "in_progress"}},
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        *({"type": kind, "delta": piece, "logprobs": []} | place for piece in reply.pieces),
    ]
    if reply.finish is not None:
        status = "incomplete" if reply.finish == "length" else "completed"
        ending = {
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if reply.finish == "length" else None,
            "usage": {
                "input_tokens": reply.input_tokens,
                "output_tokens": reply.output_tokens,
                "total_tokens": reply.input_tokens + reply.output_tokens,
                "input_tokens_details": {"cached_tokens": reply.cached_tokens},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }
        events.append({"type": f"response.{status}", "response": response | ending})
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def anthropic_events(reply, model):
    usage = {
        "input_tokens": reply.input_tokens - reply.cached_tokens,
        "cache_read_input_tokens": reply.cached_tokens,
        "output_tokens": 1,
    }
    message = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": []}
    events = [{"type": "message_start", "message": message | {"usage": usage}}]
    blocks = [("thinking", [reply.reasoning])] if reply.reasoning else []
    for index, (kind, pieces) in enumerate([*blocks, ("text", reply.pieces)]):
        block = {"type": kind, kind: "", "signature": ""}
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [
            {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: piece}}
            for piece in pieces
        ]
        events.append({"type": "content_block_stop", "index": index})
    if reply.finish is None:
        return events
    reason = {"stop": "end_turn", "length": "max_tokens", "refusal": "refusal"}[reply.finish]
    ending = {"delta": {"stop_reason": reason}, "usage": {"output_tokens": reply.output_tokens}}
    return [*events, {"type": "message_delta", **ending}, {"type": "message_stop"}]


def gemini_events(reply, model):
    parts = [{"text": reply.reasoning, "thought": True}] if reply.reasoning else []
    parts += [{"text": piece} for piece in reply.pieces or [""]]
    events = [
        {"modelVersion": model, "candidates": [{"content": {"role": "model", "parts": [part]}}]}
        for part in parts
    ]
    if reply.finish is not None:
        reasons = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}
        events[-1]["candidates"][0]["finishReason"] = reasons[reply.finish]
        events[-1]["usageMetadata"] = {
            "promptTokenCount": reply.input_tokens,
            "candidatesTokenCount": reply.output_tokens,
            "cachedContentTokenCount": reply.cached_tokens,
        }
    return events


def events_for(path):
    """The function that writes a reply in the format that this address speaks, if it speaks any."""
    formats = {
        "/chat/completions": chat_events,
        "/responses": responses_events,
        "/messages": anthropic_events,
        ":streamGenerateContent": gemini_events,
    }
    return next((events for ending, events in formats.items() if path.endswith(ending)), None)
