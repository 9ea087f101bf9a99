import re

from docs.generate_parameters import PAGE, page
from tests.support.study_folder import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_parameter_reference_matches_the_schema():
    assert PAGE.read_text(encoding="utf-8") == page(), "run docs/generate_parameters.py"


def test_links_lead_to_files():
    for path in PAGES:
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / link).exists(), f"{path.name}: {link}"
