"""Kinds and links on the page of tagged talk."""

import pytest

import minicrf

from ..scripted import MEETING, TABLE, Scripted

pytestmark = pytest.mark.slow

FIGURES, ROOM, RAIN, HAVE, SEND, WILL, THANKS = (row[1] for row in MEETING)


@pytest.fixture(scope="module")
def path(tmp_path_factory, toy_model):
    folder = tmp_path_factory.mktemp("meetings")
    (folder / "a.txt").write_text("Di: I like tea.\nEd: I like the rain.\n")
    (folder / "b.tsv").write_text(TABLE)
    minicrf.tag_files(folder, folder / "talk.html", models=Scripted(toy_model))
    return folder / "talk.html"


def test_kinds_and_replies_are_shown_and_filtered(page, path):
    assert page.open(path, width=375).texts("#talk .kind") == [kind for row in MEETING for kind in row[3]]
    assert page.texts("#talk .reply") == [
        "↓ Reply from Ben (90%)",
        "No reply (80%)",
        "↑ Replies to Ana",
        "↓ Possible reply from Ben (40%)",
        "↑ May reply to Ana",
    ]
    assert not page.too_wide() and not page.nameless()
    for name, value, found in [
        ("kind", "yes", [WILL]),
        ("kind", "none", ["I like tea.", "I like the rain.", RAIN, HAVE]),
        ("kind", "question", [FIGURES, ROOM]),
        ("reply", "none", [ROOM]),
    ]:
        page.choose(name, value)
        assert page.texts("#talk li p") == found
    page.driver.refresh()
    assert page.texts("#talk li p") == [ROOM]


def test_a_question_leads_to_its_answer_and_back(any_page, path):
    page = any_page.open(path)

    def marked():
        return page.texts("#talk [aria-current] p")

    page.choose("kind", "question")
    page.one("#talk li:not([hidden]) .reply a").click()
    assert marked() == [HAVE] and page.run("return document.activeElement.closest('li').ariaCurrent")
    page.one("#back").click()
    page.wait_for(lambda: page.texts("#talk li p") == [FIGURES, ROOM])
    page.one("#talk [aria-current] .context").click()
    page.one("#dialog .reply a").click()
    assert marked() == [HAVE]
    page.one("#talk [aria-current] .reply a").click()
    assert marked() == [FIGURES]
