"""One run of the-llm-council, in its mode for decisions: drafts, a critique, a synthesis."""

import asyncio
import os
import sys

url, question, *models = sys.argv[1:]
os.environ |= {"OPENROUTER_BASE_URL": url, "OPENROUTER_API_KEY": "unused"}


def main() -> None:
    from llm_council import Council
    from llm_council.protocol.types import CouncilConfig

    config = CouncilConfig(
        providers=["openrouter"], models=models, mode="assess", disable_local_evidence=True
    )
    result = asyncio.run(Council(config=config).run(task=question, subagent="planner"))
    assert result.success, (result.error, result.validation_errors)
    assert len(result.drafts) == len(models)
    print(result.output)


main()
