"""How long someone at a terminal waits."""

from benchmarks.bench import Bench


def run(bench: Bench) -> None:
    """`--help`, and `check` of one site."""
    (origin,) = bench.sites.origins(1)
    with bench.daemon() as program:
        for name, arguments, limit in (
            ("--help", ["--help"], 0.2),
            (
                "check of one site, both profiles",
                ["check", origin, "--profile=surface", "--profile=probe"],
                0.5,
            ),
        ):
            cost = program.cost(*arguments, runs=bench.count(9))
            figure = f"{cost.seconds:.3f} s, of which CPU {cost.cpu:.3f}"
            bench.report(name, figure, f"{limit} s", cost.seconds <= limit)
