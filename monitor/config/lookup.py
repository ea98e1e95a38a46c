"""Finding the site that a command names."""

from monitor.config.origin import authority_of, parse_origin
from monitor.config.problems import nearest, quoted
from monitor.config.values import composed
from monitor.errors import OperatorError
from monitor.model.config import Config
from monitor.model.site import Site
from monitor.product import NAME


def find_site(config: Config, text: str) -> Site:
    """By name, else by URL in any spelling, else by a name in other letter case."""
    text = composed(text.strip())
    sites = config.sites.values()
    origins = _origins(text)
    found = (
        [site for site in sites if site.name == text]
        or [config.sites[origin] for origin in origins if origin in config.sites][:1]
        or [site for site in sites if site.name.casefold() == text.casefold()]
    )
    if len(found) == 1:
        return found[0]
    wanted = authority_of(origins[0]) if origins and "://" in text else text
    near = _nearest_site(config, wanted)
    if near is None:
        fix = f"see `{NAME} status` for the names"
    else:
        fix = f"did you mean {quoted(near.name)}" + (f" ({near.url})?" if near.url else "?")
    shown = f'"{origins[0]}"' if origins and "://" in text else quoted(text.rpartition("@")[2])
    raise OperatorError(f"{config.path} has no site {shown}; {fix}")


def _origins(text: str) -> list[str]:
    spellings = [text] if "://" in text else [text, f"http://{text}"]
    try:
        return [parse_origin(spelling, any_path=True) for spelling in spellings]
    except OperatorError:
        return []


def _nearest_site(config: Config, wanted: str) -> Site | None:
    known = {authority_of(site.url): site for site in config.sites.values() if site.url}
    known |= {site.name.lower(): site for site in config.sites.values()}
    # A full comparison with every name of a large list takes many seconds.
    pairs = {wanted[at : at + 2].lower() for at in range(len(wanted))}
    likely = sorted(known, key=lambda name: sum(pair in name for pair in pairs), reverse=True)
    near = nearest(wanted, likely[:500])
    return known[near] if near else None
