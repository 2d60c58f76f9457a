"""The costly steps of tracking, ready to run. They know no target, so trackers share them."""

from functools import partial
from pathlib import Path

from trackbench import TrackbenchError
from trackbench_ant import fitter, locator
from trackbench_ant.compiled import Compiled
from trackbench_ant.devices import Compute
from trackbench_ant.leastsquares import Solver
from trackbench_ant.network import Extractor
from trackbench_ant.options import AntOptions
from trackbench_ant.search import search
from trackbench_ant.stem import load_stem
from trackbench_ant.views import Camera
from trackbench_ant.weightfiles import load_weights


class Steps:
    def __init__(
        self, weights_file: Path, stem_file: Path, options: AntOptions, compute: Compute
    ) -> None:
        (network, thinning), self.record = load_weights(weights_file)
        stem = load_stem(stem_file)
        if stem.fingerprint != self.record.stem:
            raise TrackbenchError(
                f"The weights {weights_file} were trained on another stem than {stem_file}. "
                "Name their own with stem=FILE, or run `trackbench train ant --stem FILE`."
            )
        self.options = options
        self.camera = Camera(compute, options.region_pixels, options.target_pixels)
        self.extractor = extractor = Extractor(stem.thinned(thinning), network, compute, options)
        self.stem = extractor.stem if compute.quantised else Compiled(extractor.stem, compute)
        self.search = Compiled(partial(search, extractor, options), compute)
        self.locator = Solver(locator.problem, compute)
        self.fitter = Solver(fitter.problem, compute)
