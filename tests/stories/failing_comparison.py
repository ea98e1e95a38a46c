"""The program, in which every comparison of schemas fails as if its child process had crashed."""

from monitor.cli import main
from monitor.process import offload
from monitor.profiles import PROFILES

_call = offload.call


async def _failing_call(function, *arguments, **options):
    if function in {profile.compare for profile in PROFILES.values()}:
        raise offload.OffloadError("lost its child process")
    return await _call(function, *arguments, **options)


if __name__ == "__main__":
    offload.call = _failing_call
    main()
