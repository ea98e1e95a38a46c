"""Which agents, paths and documents the operator asks about."""

from msgspec.structs import replace

from monitor.model.site import Target

LLMS_TXT = "/llms.txt"
#: The id of the document that `/` gives to a request for Markdown.
MARKDOWN = "markdown"
#: The product tokens of the main AI crawlers and assistants. `*` is any agent that is not named.
DEFAULT_AGENTS = (
    "*",
    "Amazonbot",
    "Applebot-Extended",
    "Bytespider",
    "CCBot",
    "ChatGPT-User",
    "Claude-SearchBot",
    "Claude-User",
    "ClaudeBot",
    "Google-Extended",
    "GPTBot",
    "meta-externalagent",
    "OAI-SearchBot",
    "Perplexity-User",
    "PerplexityBot",
)


class ContentTarget(Target, frozen=True):
    agents: tuple[str, ...] = DEFAULT_AGENTS
    paths: tuple[str, ...] = ("/",)
    pin: tuple[str, ...] = ()

    def under(self, path: str) -> "ContentTarget":
        """With `paths` as the origin's robots.txt knows them, for a site with this path."""
        return replace(self, paths=tuple(path + each for each in self.paths)) if path else self

    def covers(self, kind: str, id_: str) -> bool:
        if kind == "access":
            return id_ in self.agents
        return kind != "document" or id_ in (LLMS_TXT, MARKDOWN, *self.pin)
