"""The report's page, on the invented study. Its acts are given here, so that no test hangs on a model."""

import html
import re
from pathlib import Path
from xml.etree import ElementTree

import pandas
import pytest

import minicrf
from minicrf.app.reports import difference_figures
from minicrf.app.reports import page as report_page

from ..reports.test_exchanges import MEETING, QUESTIONS, table

pytestmark = pytest.mark.slow

MARKUP = '</script><img src=x onerror="document.title=1">'
LONG = {"untrained": "Chatbot version 1 (baseline)", "trained": "Chatbot version 2 (retrieval)"}
MISCOUNTED = """return [...document.querySelectorAll("[data-find]")]
    .filter(({dataset}) => matching(dataset.find).length != dataset.count)
    .map(({dataset}) => dataset.about)"""


def act_of(text):
    if text.endswith("?"):
        return "qo" if text.startswith(("What", "How", "Where")) else "qy"
    return {"Yes.": "ny", "No.": "nn", "Um,": "%"}.get(text, "sd" if " " in text else "b")


@pytest.fixture(scope="module")
def study():
    frame = pandas.read_csv(Path(__file__).parents[2] / "examples/study/interviews.csv")
    frame = frame.assign(
        act=frame.text.map(act_of), confidence=[0.4 if n % 9 == 0 else 0.9 for n in frame.index]
    )
    return frame.replace({"Visitor": MARKUP, "No.": MARKUP})


@pytest.fixture(scope="module")
def path(study, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    minicrf.report(study, path, by="training", only={"speaker": "Interviewer"})
    return path


def test_the_main_finding_comes_first_and_text_stays_text(page, path):
    assert page.open(path).texts("h2")[0].startswith("A lead: the model tags “Yes-No-Question” less often")
    assert all("model" in heading for heading in page.texts("main h2")[:-1])  # the last is "Method"
    assert page.one(".command").text.startswith("minicrf check FILES --by training")
    assert len(page.texts(".main-finding circle")) == 24
    assert any(MARKUP in text for text in page.texts("#speakers th"))
    assert not page.texts("img, [src], [href]:not([href^='#'])")
    assert all("“Interviewer”. The model's tags" in caption for caption in page.texts("figcaption"))


@pytest.mark.parametrize(
    "options", [{"by": "training", "only": {"speaker": "Interviewer"}}, {}, {"by": "five"}]
)
def test_each_count_leads_to_just_its_utterances(page, study, tmp_path, options):
    minicrf.report(study.assign(five=study.index % 5), tmp_path / "report.html", **options)
    assert len(page.open(tmp_path / "report.html").texts("[data-find]")) > 50
    assert page.run(MISCOUNTED) == []


def test_by_keyboard_a_count_opens_its_utterances_in_context(page, path, study):
    page.open(path).press(*["TAB"] * 8, "DOWN", "UP", "ENTER")
    asked = study.query("training == 'untrained' and speaker == 'Interviewer' and act == 'qy'")
    assert page.texts("dialog h2") == ["untrained, Yes-No-Question"]
    assert (
        page.one(".found").text == f"{len(asked)} utterances, {sum(asked.confidence < 0.5)} of them doubtful."
    )
    assert page.texts("dialog [aria-current] p") == asked.text.tolist()[:20]
    assert (
        page.texts(".passages > :first-child p")
        == study.text[asked.index[0] - 1 : asked.index[0] + 2].tolist()
    )
    page.one("dialog > div > p button").click()
    assert page.texts("dialog [aria-current] p") == asked.text.tolist()[:40]
    assert not page.texts("img") and page.nameless() == []
    page.press("ESCAPE")
    assert page.driver.switch_to.active_element.get_attribute("data-about") == "untrained, Yes-No-Question"
    assert page.nameless() == []


def test_a_large_study_s_page_holds_examples_of_each_count(page, study, tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_UTTERANCES", 1000)
    many = pandas.concat([study.assign(interview=study.interview + str(n)) for n in range(4)])
    minicrf.report(many, tmp_path / "report.html", by="training")
    page.open(tmp_path / "report.html").one(".main-finding [data-find]").click()
    assert page.one(".found").text.startswith("This page holds")
    assert page.run("return columns.text.length") <= 1000
    assert page.run(MISCOUNTED.replace("!= dataset.count", "== 0")) == []


def test_a_chart_is_saved_with_its_caption_and_textures(page, path, tmp_path):
    page.driver.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page.open(path)
    for button, name in (":last-child", "untrained.svg"), (":first-child", "untrained.png"):
        page.one(f"#time .save button{button}").click()
        page.wait_for((tmp_path / name).exists)
    svg = ElementTree.parse(tmp_path / "untrained.svg").getroot()
    assert "from start to end" in "".join(svg.itertext())
    textures = {f"url(#{each.get('id')})": each[1].get("d") for each in svg.findall(".//{*}pattern")}
    used = {each.get("fill") for each in svg.iter() if each.get("fill", "").startswith("url")}
    assert len({textures[fill] for fill in used}) == len(used) > 2  # so it reads in greyscale
    assert (tmp_path / "untrained.png").read_bytes().startswith(b"\x89PNG")


def test_it_fits_a_phone_and_prints_whole(page, path):
    assert page.open(path, 375).too_wide() == []
    printed = page.open(path).printed()
    for words in (
        "A lead: the model tags",
        "Difference in share, in percentage points",
        "Turns Words Talk time",
        "Middle",
        "Holm's correction",
    ):
        assert words in printed
    assert "Save as" not in printed


@pytest.fixture(scope="module")
def checked(study, tmp_path_factory):
    """A corrected report, whose conditions have long names that start alike."""
    talk, options = study.assign(training=study.training.map(LONG)), {"by": "training"}
    sample = pandas.DataFrame(minicrf.check(talk, n=200, **options))
    sample = sample.assign(**{"coder 1": sample.text.map(act_of), "coder 2": sample.text.map(act_of)[:50]})
    sample.loc[:5, "coder 2"] = "x"
    path = tmp_path_factory.mktemp("checked") / "report.html"
    return path, minicrf.report(talk, path, checked=sample, **options)


def test_an_interval_is_in_figures_beside_an_axis_and_a_key_in_print_and_in_a_saved_chart(
    page, checked, tmp_path
):
    path, report = checked
    row = next(row for row in report.compared if row.act == "qy")
    figures = f"{100 * row.difference:.0f} ({100 * row.low:.0f} to {100 * row.high:.0f})".replace("-", "−")
    saved = page.open(path).download(
        "#differences figure:last-child .save button:last-child", tmp_path / "a.svg"
    )
    for text in "".join(ElementTree.parse(saved).getroot().itertext()), page.printed():
        for words in figures, "percentage points", "may be chance", "All speakers":
            assert words in text
    assert {"The check", "Differences, corrected"} <= set(page.texts("h2")) and page.texts("#coders td")


def test_in_the_dark_a_hollow_dot_has_the_colour_of_the_page(page, checked):
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    style = "return getComputedStyle(document.querySelector(arguments[0]))[arguments[1]]"
    paper = page.open(checked[0]).run(style, "body", "backgroundColor")
    fills = [page.run(style, f"circle.{kind}", "fill") for kind in ("hollow", "filled")]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})
    assert fills[0] == paper != fills[1] and paper != "rgb(255, 255, 255)"


def test_long_names_are_whole_and_in_one_order_on_a_phone(page, checked):
    assert page.open(checked[0], 375).too_wide() == []
    first, second = LONG.values()
    for section in "findings", "differences", "who":
        for chart in page.texts(f"#{section} .chart"):
            assert 0 <= chart.rfind("…") + 1 <= chart.find(first) < chart.find(second)
    overlaps = """const [a, b] = all("#who .chart > text").map((each) => each.getBBox());
        return a.x + a.width > b.x"""
    assert not page.run(overlaps)


def test_the_two_sides_of_a_difference_stand_apart_under_their_names(page, path, study):
    page.open(path).one("[data-sides][data-about^='Yes-No']").click()
    assert page.texts(".side summary") == ["untrained", "trained"]
    for number, side in enumerate(["untrained", "trained"], 1):
        asked = study.query(f"training == '{side}' and speaker == 'Interviewer' and act == 'qy'")
        assert page.texts(f".side:nth-child({number}) [aria-current] p") == asked.text.tolist()[:20]


def test_arrow_keys_move_the_way_that_they_point(page, path):
    page.open(path).run("document.querySelector('#who [data-find]').focus()")
    reached = []
    for key in "RIGHT", "RIGHT", "DOWN", "LEFT", "UP":
        page.press(key)
        reached.append(page.driver.switch_to.active_element.get_attribute("data-about"))
    first, second = (each.partition(", ")[2] for each in reached[1:3])
    assert first != second
    assert reached == [
        *[f"trained, {first}"] * 2,
        f"trained, {second}",
        f"untrained, {second}",
        f"untrained, {first}",
    ]


def coded(conditions, conversations):
    """Labelled talk in which only the last and smallest condition asks many questions."""
    rows = [
        (f"c{arm}-{call}", f"arm {arm}", "AB"[turn % 2], "Words.", "qy" if asks else "sd")
        for arm in range(conditions)
        for call in range(conversations)
        for turn in range(10 if arm == conditions - 1 else 12)
        for asks in [(turn * 7 + call) % 10 < (8 if arm == conditions - 1 else 1 + call % 2)]
    ]
    return pandas.DataFrame(rows, columns=["conversation", "arm", "speaker", "text", "label"])


def test_of_16_conditions_every_section_shows_all_and_past_the_limit_it_says_which_it_leaves_out(
    page, tmp_path
):
    report = minicrf.report(coded(16, 6), tmp_path / "report.html", by="arm")
    page.open(tmp_path / "report.html")
    clear = [row for row in report.compared if row.is_clear]
    assert "arm 15" in {row.condition for row in clear} and len(
        page.texts("[data-sides] circle.filled")
    ) == len(clear)
    for section in "differences", "who", "time":
        assert set(re.findall(r"arm \d+", " ".join(page.texts(f"#{section} .chart title")))) == set(
            coded(16, 1).arm
        )
    minicrf.report(coded(31, 1), tmp_path / "report.html", by="arm")
    assert 'leaves out "arm 30"' in page.open(tmp_path / "report.html").one("#left-out").text


def test_a_dot_is_one_conversation_or_the_chart_says_that_it_is_not(page, tmp_path, monkeypatch):
    for most, dots, words in (
        (300, 140, "A dot is one conversation"),
        (50, 100, "evenly chosen from a side's 70"),
    ):
        monkeypatch.setattr(difference_figures, "MOST_DOTS", most)
        minicrf.report(coded(2, 70), tmp_path / "report.html", by="arm")
        assert len(page.open(tmp_path / "report.html").texts(".main-finding circle")) == dots
        assert words in page.one(".main-finding figcaption").text


def test_one_click_saves_a_copy_without_the_talk(any_page, study, tmp_path):
    talk = study.assign(text=study.text.str.replace("newsletter", "mail of ana@example.org"))
    sample = pandas.DataFrame(minicrf.check(talk, by="training", n=200))
    minicrf.report(talk, tmp_path / "report.html", by="training", checked=sample.assign(label="sd"))
    assert "holds the talk" in any_page.open(tmp_path / "report.html").one("header").text
    figures = any_page.texts(".interval")
    copy = any_page.download("#without-talk", tmp_path / "copy.html")
    text = html.unescape(copy.read_text("utf-8"))
    assert "example.org" not in text and not [
        each for each in set(talk.text) - set(talk.speaker) if len(each) > 20 and each in text
    ]
    assert (
        any_page.open(copy).texts(".interval") == figures != []
        and "none of the talk" in any_page.one("header").text
    )
    assert len(any_page.texts(".save")) == len(any_page.texts("figure"))


def test_what_the_check_s_page_saves_corrects_the_report(page, study, tmp_path):
    minicrf.check(study, tmp_path / "check.html", by="training", n=12, codes="groups")
    page.open(tmp_path / "check.html")
    page.press(*["question", "ENTER"] * 24)
    saved = page.download(".download", tmp_path / "check.csv")
    page.run("localStorage.clear()")
    report = minicrf.report(study, by="training", checked=saved)
    assert set(report["checked_rows"]["label"]) == {"question"} and len(report["checked_rows"]["label"]) == 24


@pytest.mark.parametrize("most", [100_000, 70])
def test_kinds_come_first_and_a_quotation_opens_its_exchange(page, tmp_path, monkeypatch, most):
    monkeypatch.setattr(report_page, "MOST_UTTERANCES", most)
    talk = table("Di | So.\n" * 60, QUESTIONS.replace("sales", MARKUP), MEETING)
    minicrf.report(talk, tmp_path / "report.html")
    assert page.open(tmp_path / "report.html", 375).too_wide() == [] and not page.texts("img")
    assert page.texts("#who figcaption h3")[0] == "Everyday kinds"
    assert page.run(MISCOUNTED) == [] or most < len(talk)
    assert page.texts("#questions h3")[1:] == [
        "Questions that got no answer",
        "Questions whose answer is unsure",
    ]
    page.one("#questions [data-exchange]").click()
    assert page.texts("dialog [aria-current] p") == [f"Hi, who is telling {MARKUP}?"]
    page.press("ESCAPE")
    assert page.texts("#actions li > b")[:2] == ["Ben, by Friday", "Ben"]
    page.one("#actions [data-exchange]").click()
    assert page.texts("dialog [aria-current] p")[1:] == [
        "Okay.",
        "I'll have it by Friday.",
        "So I'll pull that data.",
    ]
    page.press("ESCAPE")
    copy = page.download("#without-talk", tmp_path / "copy.html").read_text("utf-8")
    assert "Friday" not in copy and "telling" not in copy
