"""Results that tables, figures and the report must all cope with."""

import numpy as np
from scenes import cli, fake, import_shifted, write_frames, write_scenes

AWKWARD = ["<img src=x onerror=alert(1)></script>", "=1+1", "_a&b_ $\\frac$ 5% [bold]x|y"]


def awkward_results(folder):
    """Three trackers with awkward names, and one that crashed, on six sequences with frames."""
    lengths = {"<b>&$x^$": 14, **{f"s{n}": 8 + n for n in range(5)}}
    dataset = write_scenes(folder / "scenes", lengths, cursed="s1")
    for name in ("s2", "s3"):  # the target vanishes from one frame
        write_frames(dataset / name, np.full((1, 4), np.nan), first=4)
    results = import_shifted(
        dataset, folder / "results", dict(zip(AWKWARD, (1, 2, 20), strict=True))
    )
    run = ["run", "--tracker", fake("Faulty"), "--name", "faulty", "--dataset", dataset]
    cli(*run, "--results", results, status=1)
    return results
