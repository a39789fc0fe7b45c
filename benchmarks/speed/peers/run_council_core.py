"""One run of llm-council-core: answers, peer rankings, the chairman's synthesis."""

import asyncio
import json
import os
import sys
from pathlib import Path

url, question, *models = sys.argv[1:]
gateway = {"base_url": f"{url}/chat/completions", "api_key": "unused"}
Path("llm_council.yaml").write_text(json.dumps({"gateways": {"providers": {"openrouter": gateway}}}))
os.environ |= {"LLM_COUNCIL_MODELS": ",".join(models), "LLM_COUNCIL_CHAIRMAN": models[0]}


def main() -> None:
    from llm_council.council import run_full_council
    from llm_council.gateway.resolver import resolve_endpoint

    assert resolve_endpoint()[0].startswith(url), "the configuration was not read"
    answers, rankings, synthesis, _ = asyncio.run(run_full_council(question))
    assert len(answers) == len(rankings) == len(models)
    assert all(ranking["parsed_ranking"]["ranking"] for ranking in rankings)
    print(synthesis["response"])


main()
