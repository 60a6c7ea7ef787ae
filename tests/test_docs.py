import re

import pytest

from mikiri.cli.parser import parse
from scripts.configuration import page
from tests.command import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_configuration_page_is_current():
    assert (ROOT / "docs" / "configuration.md").read_text("utf-8") == page()


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere_and_commands_parse(path):
    text = path.read_text("utf-8")
    for link in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (path.parent / link).exists(), link
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for command in re.findall(r"^(?:\.venv/bin/)?mikiri ([^#\n]+)", block, re.MULTILINE):
            parse(command.split())
