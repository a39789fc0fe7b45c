"""The hosted providers that a model may name, and what each needs before a call."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class Provider:
    key_variables: tuple[str, ...]  # the first that is set is used; none if the SDK finds its own
    example: str = ""  # a model to suggest
    sdk: str = "openai"  # the module that pydantic-ai needs for it
    extra: str = "openai"  # the pydantic-ai-slim extra that installs that module
    price_list: str = ""  # its name in genai-prices, where that differs
    address_variable: str = ""  # for a provider that gives each customer an address

    def key_variable(self) -> str | None:
        return next((name for name in self.key_variables if os.environ.get(name, "").strip()), None)

    def lacks_address(self) -> bool:
        return bool(self.address_variable) and not os.environ.get(self.address_variable, "").strip()


PROVIDERS = {
    "openai": Provider(("OPENAI_API_KEY",), "gpt-5-mini"),
    "anthropic": Provider(("ANTHROPIC_API_KEY",), "claude-sonnet-4-5", "anthropic", "anthropic"),
    "google": Provider(("GOOGLE_API_KEY", "GEMINI_API_KEY"), "gemini-2.5-flash", "google.genai", "google"),
    "openrouter": Provider(("OPENROUTER_API_KEY",), "openai/gpt-5-mini"),
    "openai-chat": Provider(("OPENAI_API_KEY",), price_list="openai"),
    "alibaba": Provider(("ALIBABA_API_KEY", "DASHSCOPE_API_KEY"), "qwen-plus"),
    "azure": Provider(("AZURE_OPENAI_API_KEY",), "gpt-5-mini", address_variable="AZURE_OPENAI_ENDPOINT"),
    "bedrock": Provider((), sdk="boto3", extra="bedrock", price_list="aws"),
    "cerebras": Provider(("CEREBRAS_API_KEY",), "gpt-oss-120b"),
    "deepseek": Provider(("DEEPSEEK_API_KEY",), "deepseek-chat"),
    "fireworks": Provider(("FIREWORKS_API_KEY",), "accounts/fireworks/models/gpt-oss-120b"),
    "google-cloud": Provider((), sdk="google.genai", extra="google", price_list="google"),
    "groq": Provider(("GROQ_API_KEY",), "openai/gpt-oss-120b", "groq", "groq"),
    "heroku": Provider(("HEROKU_INFERENCE_KEY",)),
    "mistral": Provider(("MISTRAL_API_KEY",), "mistral-large-latest", "mistralai", "mistral"),
    "moonshotai": Provider(("MOONSHOTAI_API_KEY",), "kimi-k2.5"),
    "nebius": Provider(("NEBIUS_API_KEY",), "openai/gpt-oss-120b"),
    "ovhcloud": Provider(("OVHCLOUD_API_KEY",), "gpt-oss-120b"),
    "sambanova": Provider(("SAMBANOVA_API_KEY",), "gpt-oss-120b"),
    "together": Provider(("TOGETHER_API_KEY",), "openai/gpt-oss-120b"),
    "vercel": Provider(("VERCEL_AI_GATEWAY_API_KEY", "VERCEL_OIDC_TOKEN")),
    "xai": Provider(("XAI_API_KEY",), "grok-4", "xai_sdk", "xai", "x-ai"),
    "zai": Provider(("ZAI_API_KEY",), "glm-4.7"),
}
