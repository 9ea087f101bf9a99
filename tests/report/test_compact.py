import io
import json

import numpy as np
import vl_convert
from PIL import Image

from transferlab.report.compact import compact_json, compact_svg
from transferlab.report.style import panels


def pixels(drawing):
    return np.array(Image.open(io.BytesIO(vl_convert.svg_to_png(drawing))), int)


def test_a_smaller_figure_looks_the_same_and_keeps_its_text():
    figure, (dots, image) = panels(2)
    dots.plot(*np.random.default_rng(0).normal(size=(2, 300)), "o--", alpha=0.3)
    dots.set_title(title := '  1.23456 style="x"  id="y"')
    image.imshow(np.eye(5))
    figure.savefig(stream := io.StringIO(), format="svg")
    before, after = stream.getvalue(), compact_svg(stream.getvalue())
    assert len(after) < 0.7 * len(before)
    assert f">{title}</text>" in after
    assert (abs(pixels(after) - pixels(before)) > 16).mean() < 0.001


def test_a_smaller_summary_holds_the_same():
    record = {"a": [{"b": [1, 2]}, "é\n"], "c": [], "d": {"e": None}}
    assert json.loads(compact_json(record)) == record
