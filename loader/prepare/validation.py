"""One source's input, once it has passed every check that needs no database."""

import numpy as np

from syntaxlens.loader.options import Options
from syntaxlens.loader.prepare import sampling, selection
from syntaxlens.loader.prepare.staging import StagedSource
from syntaxlens.loader.prepare.windows import Windows
from syntaxlens.loader.readers.decoder import Decoder
from syntaxlens.parsing.pipelines import Pipeline


class ValidatedSource:
    """One source's input, read to its end and found sound. The database has not been asked anything yet."""

    def __init__(self, staged: StagedSource, pipeline: Pipeline, options: Options) -> None:
        self.staged, self.name, self.pipeline = staged, staged.name, pipeline
        self.refusal = staged.refusal(options.spelling)  # a message, if none of it may be written
        self.windows = Windows(staged, pipeline.name, options.spelling, options.special)
        self.selection = selection.select(staged, self.windows, options.top, options.weaker)
        self.sample = sampling.offer(staged, self.windows, self.selection.coverage)
        self.decoder = Decoder(options.decoder, np.array(sorted(staged.features), int)) if options.decoder else None
