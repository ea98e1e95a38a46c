"""Which agents, paths and documents the operator asks about."""

from monitor.model.site import Target

LLMS_TXT = "/llms.txt"
#: The id of the document that `/` gives to a request for Markdown.
MARKDOWN = "markdown"
#: The id of the one that it gives to a browser.
HTML = "html"
ANY_AGENT = "*"
LINKS, WATCHLIST_LINKS = 500, 20
#: The product tokens of the main AI crawlers and assistants. `*` is any agent that is not named.
DEFAULT_AGENTS = (
    ANY_AGENT,
    "Amazonbot",
    "Amzn-SearchBot",
    "Amzn-User",
    "Applebot",
    "Applebot-Extended",
    "Bytespider",
    "CCBot",
    "ChatGPT-User",
    "Claude-SearchBot",
    "Claude-User",
    "ClaudeBot",
    "DuckAssistBot",
    "Google-Agent",
    "Google-Extended",
    "GPTBot",
    "meta-externalagent",
    "meta-externalfetcher",
    "meta-webindexer",
    "MistralAI-User",
    "OAI-SearchBot",
    "Perplexity-User",
    "PerplexityBot",
)


class ContentTarget(Target, frozen=True):
    agents: tuple[str, ...] = DEFAULT_AGENTS
    #: None means `/`, the links of `llms.txt`, and any other page.
    paths: tuple[str, ...] | None = None
    pin: tuple[str, ...] = ()
    #: None means `LINKS`, or for a watchlist's row `WATCHLIST_LINKS`.
    links: int | None = None
    try_agents: bool = False

    def covers(self, kind: str, id_: str) -> bool:
        if kind == "access":
            return id_ in self.agents
        return kind != "document" or id_ in (LLMS_TXT, MARKDOWN, HTML, *self.pin)
