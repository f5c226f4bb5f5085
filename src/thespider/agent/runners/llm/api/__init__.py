"""A model's API, called directly with tools of our own."""

import functools
import importlib.util
from urllib.parse import urlsplit

from thespider.agent.process import environment
from thespider.agent.runners.base import Reply
from thespider.agent.runners.llm.driver import Turn
from thespider.agent.runners.llm.providers import NATIVE_PROVIDERS, endpoint, key_variables, provider_name
from thespider.client.config import Model

EFFORTS = ("minimal", "low", "medium", "high", "xhigh", "max")


@functools.cache
def _is_library_installed() -> bool:
    return importlib.util.find_spec("pydantic_ai") is not None


class ModelApi:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.requests = 1 if model.inline else 4

    @property
    def _key_variables(self) -> tuple[str, ...]:
        return (self.model.api_key_env,) if self.model.api_key_env else key_variables(self.model)

    def _find_key(self) -> tuple[str, str] | None:
        """Return the key's variable and its value."""
        values = environment(self._key_variables)
        for name in self._key_variables:
            if values.get(name):
                return name, values[name].strip()
        return None

    def version(self) -> str:
        return f"api {endpoint(self.model) or ''}".strip()

    def login(self) -> str:
        key = self._find_key()
        login = f"the API key in {key[0]}" if key else "no key"
        url = endpoint(self.model)
        return f"{login}, at {urlsplit(url).hostname}" if url else login

    def problem(self) -> str | None:
        model = self.model
        provider = provider_name(model.code)
        if provider not in NATIVE_PROVIDERS and not endpoint(model):
            return f"the address of {provider} is not known; give `base_url` in a [[model]] table"
        if model.effort not in (None, *EFFORTS):
            return f"`effort` must be one of {', '.join(EFFORTS)}"
        keyless = not model.api_key_env and (model.base_url or provider == "ollama")
        remedies = []
        if not _is_library_installed():
            remedies.append("install TheSpider with its `api` extra")
        if not keyless and not self._find_key():
            remedies.append(f"set {self._key_variables[0]}")
        return " and ".join(remedies) or None

    def send(self, turn: Turn) -> Reply:
        if problem := self.problem():
            return Reply(failure="auth", message=problem)  # which stops this model on this worker
        from thespider.agent.runners.llm.api.conversation import converse

        key = self._find_key()
        return converse(self.model, key[1] if key else "none", turn)
