"""A small copy of the figures' font. Each PDF embeds a subset of its font, and cutting that from the whole font takes
longer than drawing the figure."""

import functools
import tempfile
from pathlib import Path

import matplotlib
from fontTools import subset
from matplotlib import font_manager

FAMILY = "Report Latin"
CHARACTERS = [*range(32, 127), ord("\N{MINUS SIGN}")]


def quick_families() -> list[str]:
    """For `font.family`. Characters that the small copy lacks come from the usual fonts."""
    _installed()
    return [FAMILY, *matplotlib.rcParams["font.family"]]


@functools.cache
def _installed() -> tempfile.TemporaryDirectory[str]:
    """Returns the copy's folder, which the cache keeps until the process ends."""
    options = subset.Options(hinting=False, legacy_kern=True, glyph_names=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    folder, subsetter = tempfile.TemporaryDirectory(), subset.Subsetter(options)
    path = Path(folder.name) / "slim.ttf"
    with subset.load_font(Path(matplotlib.get_data_path()) / "fonts/ttf/DejaVuSans.ttf", options) as font:
        subsetter.populate(unicodes=CHARACTERS)
        subsetter.subset(font)
        font.save(path)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(fname=str(path), name=FAMILY, size="scalable"))
    return folder
