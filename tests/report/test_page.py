"""The published report, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from tests.support.study_folder import ROOT

PAGE = ROOT / "reports/index.html"
# A frame, because a headless window cannot be made as narrow as a phone.
HARNESS = """<!doctype html><meta charset="utf-8"><body style="margin:0">
<iframe style="border:0;width:{width}px;height:900px" srcdoc="{page}" onload="
const page = this.contentDocument, top = page.documentElement;
page.querySelectorAll('details').forEach(part => part.open = true);
document.title = JSON.stringify({{
  overflow: top.scrollWidth - top.clientWidth,
  images: [...page.images].map(image => image.naturalWidth),
  answers: page.querySelector('.answers').getBoundingClientRect().bottom,
  fetched: this.contentWindow.performance.getEntriesByType('resource').length,
}})"></iframe>"""


def test_the_report_is_one_small_file_with_working_links():
    text = PAGE.read_text(encoding="utf-8")
    assert PAGE.stat().st_size < 5e6
    assert not re.findall(r'src="(?!data:)|<script|@import', text)
    for link in re.findall(r'href="(?!#|data:)([^"]+)', text):
        assert (PAGE.parent / link).is_file()


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
@pytest.mark.parametrize("width", [1280, 390])
def test_it_fits_a_desktop_and_a_phone(tmp_path, width):
    harness = HARNESS.format(width=width, page=html.escape(PAGE.read_text(encoding="utf-8")))
    (tmp_path / "harness.html").write_text(harness, encoding="utf-8")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = ["chromium", *(f"--{flag}" for flag in flags.split())]
    command += [f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "harness.html").as_uri()]
    output = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    found = json.loads(re.search("<title>({.*?})</title>", output)[1])
    assert (found["overflow"], found["fetched"]) == (0, 0)
    assert found["images"]
    assert all(found["images"])
    assert width < 1000 or found["answers"] < 900
