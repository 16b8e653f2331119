"""Users' text stays text."""

import re

from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report.reporting import AWKWARD, CANDIDATE, Parsed

from evalledger.quoting import command, legible
from evalledger.report.page import Badge, Exhibit, Link, Page, PageTable, Section
from evalledger.report.render import render

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~&$#!-+=.:@ \n\t\u202e1a中", "```", "<b>", "&amp;", "    ", "12. ", "---"]


def test_html_holds_it_as_it_was_written(study_page):
    page = Parsed(study_page.read_text(encoding="utf-8"))
    assert page.tags.isdisjoint({"script", "b", "i", "img"})
    assert {*AWKWARD[:3]} <= {row[0] for row in page["base on release@2 hidden"].rows}
    assert CANDIDATE in page["2 candidates against"].text


def test_the_page_refers_to_nothing_outside_itself(study_page):
    html = study_page.read_text(encoding="utf-8")
    attributes = Parsed(html).attributes
    ids = [value for name, value in attributes if name == "id"]
    links = {value for name, value in attributes if name in ("href", "src")}
    assert len(ids) == len(set(ids))
    assert links <= {"data:,", *(f"#{id_}" for id_ in ids)}
    assert not re.search(r"url\((?!#)|@import", html)


def page_with(text):
    table = PageTable([text, "b"], [[Link(text, None, text), Badge(text)]], [[text]], text)
    exhibit = Exhibit(
        text,
        text,
        [command("score", text, at=None)],
        [table],
        cautions=[text],
        badges=[Badge(text)],
        notes=[text],
        answer=text,
    )
    page = Page("", [Section("Scores", [exhibit])], [text], {}, "ledger report")
    return Parsed(MARKDOWN.render(render(page, "markdown")))


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join).filter(str.strip))
def test_markdown_holds_it_as_it_was_written(text):
    found, plain = page_with(text), page_with("Qq")
    assert found.tags == plain.tags
    quoted = command("score", text, at=None)
    expected = [
        legible(text).strip().join(part.split("Qq")) for part in plain.text.split("ledger score Qq")
    ]
    assert found.text.replace("\u2060", "") == quoted.join(expected)


def test_markdown_mentions_nobody_and_links_nowhere():
    text = page_with("@team #12 https://example.com www.example.com :smile: main@1").text
    prose = re.sub("ledger score .*", "", text)
    assert not re.search(r"@team|#12|://|www\.|:smile:", prose)
    assert "main@1" in prose
