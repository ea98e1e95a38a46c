"""What counts as loopback, and the port that a URL leaves out."""

from ipaddress import ip_address

DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str) -> bool:
    """For a name in lower case, or an IP address with or without brackets. Resolves nothing."""
    try:
        address = ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return host == "localhost"
    # Whether `is_loopback` holds for an IPv4-mapped address depends on the Python release.
    return address.is_loopback if address.version == 4 else int(address) == 1
