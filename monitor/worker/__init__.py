"""The worker process, which takes checks from the broker. The other side is `checking.remote`."""
