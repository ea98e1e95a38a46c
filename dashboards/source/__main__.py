"""Write the dashboards' JSON: `python -m dashboards.source [FOLDER]`."""

import json
import sys
from pathlib import Path

from dashboards.source.fleet import FLEET
from dashboards.source.monitor import MONITOR
from dashboards.source.site import SITE

folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1]
for name, dashboard in (("fleet", FLEET), ("site", SITE), ("monitor", MONITOR)):
    (folder / f"{name}.json").write_text(json.dumps(dashboard, indent=2) + "\n", encoding="utf-8")
