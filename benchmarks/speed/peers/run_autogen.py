"""Three rounds of AutoGen's round-robin chat."""

import asyncio
import sys

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

ROUNDS = 3
ABILITIES = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), False)


async def main(url: str, question: str, *models: str) -> None:
    clients = [
        OpenAIChatCompletionClient(
            model=model, base_url=url, api_key="unused", model_info={"family": "unknown", **ABILITIES}
        )
        for model in models
    ]
    agents = [AssistantAgent(f"seat_{number}", client) for number, client in enumerate(clients)]
    result = await RoundRobinGroupChat(agents, max_turns=ROUNDS * len(agents)).run(task=question)
    assert len(result.messages) == 1 + ROUNDS * len(agents)
    print(result.messages[-1].content)


asyncio.run(main(*sys.argv[1:]))
