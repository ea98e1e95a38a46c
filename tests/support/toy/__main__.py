from monitor.profiles import register
from tests.support.toy import PROFILE

register(PROFILE)

from monitor.cli import main  # noqa: E402 (the commands read the registry as they are imported)

main()
