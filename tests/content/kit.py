"""Routes of a site that offers agents things to read."""

from monitor.profiles.content.target import ContentTarget
from tests.support.sites import HTML, route

PAGE = "<!-- built today -->\n<!doctype html><html><body>App</body></html>"
APP = route(None, HTML, text=PAGE)
CHALLENGE = {"status": 403, "headers": [["cf-mitigated", "challenge"]]}
BARS_GPTBOT = "User-agent: GPTBot\nDisallow: /\n"
MARKDOWN = route("/", "text/markdown; charset=utf-8", accept="text/markdown", text="# Shop")


def file(path, text="A page.", media_type="text/plain", **keys):
    return route(path, media_type, text=text, **keys)


def robots(text="", **keys):
    return file("/robots.txt", text, **keys)


def llms(*paths):
    return file("/llms.txt", "# Shop\n" + "".join(f"- [x]({path})\n" for path in paths))


def asking(**keys):
    return {"targets": {"content": ContentTarget(**{"agents": ("GPTBot",), **keys})}}


def home(head="", **keys):
    return file("/", f"<!doctype html>{head}<title>Shop</title>", HTML) | keys


def with_header(answer, name, value):
    return answer | {"headers": [*answer["headers"], [name, value]]}
