from functools import partial

from monitor.config import values
from monitor.model.site import SecretUse, Target
from monitor.secrets.secret import Secret


class ToyTarget(Target, frozen=True):
    path: str = "/toys.json"
    key: Secret | None = None

    def secrets(self):
        return [SecretUse("toy: key", self.key, "header")] if self.key else []


def read(entry, origin, inherited):
    inner = entry.inner("toy", entry.read({"toy": values.table}).get("toy", {}))
    readers = {"path": values.text, "key": partial(values.secret, entry.place.document.folder)}
    return ToyTarget(**inner.read(readers))


def keys():
    return {"[site.toy]": ("path", "key")}
