"""Built as a wheel and run outside the checkout, it still does the main job."""

import subprocess
import sys
import sysconfig
import zipfile

from tests.support.daemon import Monitor, site_table
from tests.support.programs import ROOT


def test_a_wheel_holds_all_that_the_daemon_needs(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
        packed = set(wheel.namelist())
    sources = (path for path in (ROOT / "monitor").rglob("*.*") if "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT).as_posix() for path in sources} <= packed

    # -S leaves out the .pth file that points at the checkout.
    search = f"{tmp_path / 'installed'}:{sysconfig.get_path('purelib')}"
    program = [sys.executable, "-S", "-P", "-m", "monitor"]
    with Monitor(tmp_path, env={"PYTHONPATH": search}, program=program) as monitor:
        monitor.configure(site_table(monitor.url))
        monitor.start()
        monitor.wait_for_state("passing")
        assert "shop" in monitor.get("/", headers={"Accept": "text/html"}).text
