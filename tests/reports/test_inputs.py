"""What a report takes: raw talk, corrected tables, any codebook, and conditions from anywhere."""

import shutil
from pathlib import Path

import pandas
import pytest

import minicrf
from minicrf import MinicrfError
from minicrf.app.transcripts import pieces

EXAMPLES = Path(__file__).parents[2] / "examples"


def counts(report, table="groups", by="speaker", kind="group"):
    columns = report[table]
    return {(a, b): n for a, b, n in zip(columns[by], columns[kind], columns["count"], strict=True) if n}


def sizes(report, by):
    return dict(zip(report["groups"][by], report["groups"]["utterances"], strict=True))


@pytest.mark.parametrize("name", ["tagged.csv", "tagged.xlsx", "tagged.jsonl"])
def test_raw_talk_and_its_tagged_table_agree(name):
    files = [EXAMPLES / "meeting.vtt", EXAMPLES / "transcript.tsv"]
    minicrf.tag_files(files, name)
    raw, again = minicrf.report(files, by="file"), minicrf.report(name, by="file")
    for table in "acts", "speakers", "sequences", "answers", "timeline":
        assert raw[table] == again[table]
    assert "the bundled model" in raw.method and "tagged before" in again.method


def test_a_data_frame_raw_or_tagged():
    frame = pandas.read_csv(EXAMPLES / "transcript.tsv", sep="\t")
    expected = minicrf.report(EXAMPLES / "transcript.tsv")["acts"]
    assert minicrf.report(frame)["acts"] == minicrf.report(minicrf.load().tag(frame))["acts"] == expected


def test_utterances_roll_up_to_the_user_s_rows():
    Path("talk.csv").write_text("id,speaker,text\nr1,Ana,We left. It rained.\nr2,Ben,\nr3,Ben,Where to?\n")
    rows = minicrf.report("talk.csv", split=True)["rows"]
    assert (rows["row"], rows["id"], rows["utterances"]) == ([1, 3], ["r1", "r3"], [2, 1])
    assert rows["text"] == ["We left. It rained.", "Where to?"]


def test_a_user_s_label_counts_first_and_is_never_doubtful(tagged):
    rows = [
        ("Ana", "Is it?", "Wh-question ", "qy", 0.2),
        ("Ben", "Yes.", "", "ny", 0.2),
        ("Ben", "Ha.", "joke", "x"),
    ]
    report = minicrf.report(tagged("speaker text label", rows))
    assert report["utterances"]["act"] == ["qw", "ny", "joke"]
    assert report["utterances"]["group"] == ["question", "answer", "other"]
    assert report["speakers"]["doubtful"] == [0, 0.5] and "own labels" in report.method
    assert minicrf.report("tagged.csv", keep_labels=False)["utterances"]["act"] == ["qy", "ny", "x"]


def test_an_act_that_was_retyped_counts_before_its_stale_name_and_group(study):
    text = Path(study(2)).read_text()
    Path("tagged.csv").write_text(text.replace(",qy,", ",SV,", 1))
    assert counts(minicrf.report("tagged.csv"), "acts", kind="act")["Ana", "sv"] == 1
    assert counts(minicrf.report("tagged.csv"))["Ana", "question"] == 14


def test_a_retyped_act_of_the_user_s_own_model_is_not_merged_with_its_old_name():
    rows = ["A,Why?,probe,ask", "B,So.,tell,tell", "A,How?,probe,ask", "B,Who?,ask,ask"]
    Path("tagged.csv").write_text("\n".join(["speaker,text,act,act_name", *rows]))
    assert minicrf.report("tagged.csv")["utterances"]["group"] == ["probe", "tell", "probe", "ask"]


def test_the_model_fills_in_between_labels_that_it_does_not_know():
    Path("talk.csv").write_text("speaker,text,code\nAna,Do you like it?,\nBen,Yes.,my code\n")
    assert minicrf.report("talk.csv", label_column="code")["utterances"]["act"] == ["qy", "my code"]


@pytest.mark.parametrize("heading", ["label", "act"])
def test_a_codebook_with_no_groups_needs_no_model(heading):
    Path("coded.csv").write_text(
        f"speaker,text,{heading}\nT,Why so?,probe\nS,It fell.,b\nT,Good.,Praise\nT,Fine.,praise\n"
    )
    report = minicrf.report("coded.csv", "report.html", models="no such model")
    assert counts(report) == {("T", "probe"): 1, ("T", "Praise"): 2, ("S", "b"): 1}
    assert report["questions"]["answerer"] == ["S"] and "question mark" in report.method


@pytest.mark.parametrize("labels", [["sd", "b", "qy", "ny"], ["tell", "nod", "ask", "reply"]])
def test_any_model(toy_model, labels):
    from dataclasses import replace

    Path("talk.txt").write_text("A: Do you like tea?\nB: Yeah.\nB: I like the rain.\n")
    tagger = minicrf.Tagger([replace(toy_model, labels=labels)], "/home/ana/models/mine.npz")
    report = minicrf.report("talk.txt", "report.html", models=tagger)
    assert report["utterances"]["act"] == [labels[2], labels[3], labels[0]]
    assert report["answers"]["answerer"] == ["B"]
    assert "from mine.npz" in report.method and "/home/ana" not in Path("report.html").read_text("utf-8")


def test_blank_is_a_condition_and_spellings_are_one(tagged):
    rows = [(call, arm, "Ana", "So.", "sd") for call, arm in enumerate(["v10", "V10 ", "", "v2", " "])]
    report = minicrf.report(tagged("call Arm speaker text", rows), by="arm")
    assert list(sizes(report, "arm").items()) == [("v2", 1), ("v10", 2), ("(blank)", 2)]


def test_a_column_called_group_keeps_its_name(study):
    assert (
        counts(minicrf.report(study(2, arm="group"), by="group"), by="group", kind="minicrf_group")[
            "old", "question"
        ]
        == 2
    )


@pytest.fixture
def folder(tagged):
    for name in "study/a/007.csv", "study/a/2.csv", "study/b/2.csv":
        tagged("speaker text", [("Ana", "Is it?", "qy"), ("Ben", "No.", "nn")], name)
    return Path("study").resolve()


def test_by_file_and_folder(folder):
    assert sizes(minicrf.report(folder, by="folder"), "folder") == {"a": 4, "b": 2}
    assert set(sizes(minicrf.report(folder, by="file"), "file")) == {"a/007.csv", "a/2.csv", "b/2.csv"}


def test_conditions_from_a_second_table(folder, study, caplog):
    (folder / "arms.csv").write_text("File;Arm\n7;x\nb\\2.CSV;y\n")
    report = minicrf.report(folder, conditions=folder / "arms.csv")
    assert sizes(report, "Arm") == {"x": 2, "y": 2, "(blank)": 2} and "no row for" in caplog.text

    sites = pandas.DataFrame({"conversation": ["c0", "c1", "c2"], "site": ["north", "south", "north"]})
    sites.to_excel("sites.xlsx", index=False)
    for table in sites, sites.set_index("conversation"), "sites.xlsx":
        assert sizes(minicrf.report(study(3), by="site", conditions=table), "site") == {
            "north": 80,
            "south": 40,
        }
    roles = pandas.DataFrame({"speaker": ["ana", "Ben"], "role": ["host", "guest"]})
    assert sizes(minicrf.report(study(2), by="arm", conditions=roles, only={"role": "host"}), "arm") == {
        "old": 20,
        "new": 20,
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"by": "colour"},
            'no column "colour" for `by`. The columns are "arm", "speaker", "file", "folder" and',
        ),
        ({"only": {"speaker": "Cy"}}, '"Cy" in "speaker", which has "Ana" and "Ben"'),
        ({"only": {"arm": "old", "conversation": "c1"}}, "No utterance has all"),
        ({"conditions": pandas.DataFrame({"file": ["z"], "x": [1]})}, "No row of `conditions` matches"),
        ({"conditions": pandas.DataFrame({"conversation": ["c0"] * 2, "x": [1, 2]})}, 'more than one "x"'),
        ({"conditions": pandas.DataFrame({"c0": ["c1"], "old": ["new"]})}, "has no header"),
        ({"conditions": "missing.csv"}, "missing.csv: there is no such file"),
        ({"table": "all"}, "must be one of kinds"),
        ({"output": "report.pdf"}, "Cannot tell what to write"),
        ({"output": "tagged.csv"}, "one of the inputs"),
        ({"split": True}, "tagged already"),
    ],
)
def test_errors(study, options, message):
    with pytest.raises(MinicrfError, match=message):
        minicrf.report(study(2), **options)


def test_a_bad_file_is_named_in_the_report_of_the_others(folder):
    (folder / "bad.csv").write_bytes(b"%PDF")
    with pytest.raises(MinicrfError, match="1 of 4 files"):
        minicrf.report(folder, "report.html")
    assert "1 file could not be read" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("rows", [[("Ana", "So.", "sd")], [("", "Is it?", "qy"), ("", "No.", "nn")]])
def test_the_least_talk_has_every_table_and_a_page(tagged, rows):
    report = minicrf.report(tagged("speaker text", rows), "report.html")
    assert sum(dict(report)["groups"]["count"]) == len(rows) and report["answers"]["count"] == []


def test_a_large_table_reads_the_same_in_pieces(study, monkeypatch, caplog):
    whole = dict(minicrf.report(study(3), by="arm"))
    monkeypatch.setattr(pieces, "LARGE_BYTES", 0)
    monkeypatch.setattr(pieces, "PIECE_BYTES", 500)
    with caplog.at_level("INFO", "minicrf"):
        assert dict(minicrf.report("tagged.csv", by="arm")) == whole
    assert "a large table" in caplog.text


@pytest.mark.slow
def test_a_study_s_folder_that_holds_its_tagged_table_counts_each_conversation_once():
    shutil.copytree(EXAMPLES / "lessons", "study")
    expected = minicrf.report("study")
    minicrf.tag_files("study", "study/tagged.xlsx")
    for _ in range(2):  # and the report itself lies there, the second time
        assert minicrf.report("study", "study/report.csv")["comparisons"] == expected["comparisons"]


@pytest.mark.slow
def test_a_tagged_table_gives_the_same_report_however_it_is_sorted_and_corrected_acts_count():
    minicrf.tag_files(EXAMPLES / "lessons", "tagged.csv")
    expected, frame = dict(minicrf.report("tagged.csv")), pandas.read_csv("tagged.csv")
    for column in "text", "act", "confidence":
        frame.sort_values(column).to_csv("tagged.csv", index=False)
        assert dict(minicrf.report("tagged.csv")) == expected
    frame.assign(act=frame.act.mask(frame.index == 0, "fa")).to_csv("tagged.csv", index=False)
    minicrf.tag_files("tagged.csv", "again.csv")
    for models in (), "bundled":
        utterances = minicrf.report("again.csv", models=models)["utterances"]
        assert (utterances["act"][0], sum(utterances["is_own_label"])) == ("fa", 1)


def test_a_model_that_is_named_replaces_the_stale_acts_of_a_download(tagged, toy_model):
    from dataclasses import replace

    rows = [
        ("A", "Do you like tea?", "", "sd"),
        ("B", "Yeah.", "reply", "b"),
        ("B", "I like the rain.", "", "b"),
    ]
    mine = minicrf.Tagger([replace(toy_model, labels=["tell", "nod", "ask", "reply"])], "mine.npz")
    report = minicrf.report(tagged("speaker text label", rows), models=mine)
    assert report["utterances"]["act"] == ["ask", "reply", "tell"] and "mine.npz" in report.method


def test_the_method_names_the_kind_of_model(toy_model):
    from dataclasses import replace

    from minicrf.app.reports.origin import about_model
    from minicrf.app.tagging.components import Head
    from minicrf.app.tagging.pipeline import Pipeline

    assert "a speaker-change aware CRF" in about_model(minicrf.load())
    flat = {name: 0 * each if name in ("G0", "G1") else each for name, each in toy_model.parameters.items()}
    head = Pipeline(replace(toy_model, parameters=flat, training={"labelled": 200})).adding(Head({}))
    about = about_model(minicrf.Tagger([head], "mine.npz"))
    assert "logistic regression" in about and "200 labelled" in about and "CRF" not in about


def test_participants_and_sessions_make_paired_conversations():
    lines = [
        f"P{person},{session},{speaker},{text}"
        for person in range(12)
        for session in ("pre", "post")
        for speaker, text in [("A", "Is it far?"), ("B", "No."), ("A", "Good.")]
    ]
    Path("talk.csv").write_text("\n".join(["participant,session,speaker,text", *lines]))
    report = minicrf.report("talk.csv", by="session", pair_by="participant")
    assert minicrf.report("talk.csv", by="session")["comparisons"] == report["comparisons"]
    assert "in 24 conversations" in report.method and set(report["comparisons"]["shared_conversations"]) == {
        12
    }


def test_a_stop_after_a_condition_is_a_slip(tagged):
    arms = ["trained", "trained.", "A+", "A"]
    table = tagged(
        "call arm speaker text", [(call, arm, "Ana", "So.", "sd") for call, arm in enumerate(arms)]
    )
    assert sizes(minicrf.report(table, by="arm"), "arm") == {"trained": 2, "A+": 1, "A": 1}


def test_a_condition_that_was_in_merged_cells_covers_them_all(study):
    frame = pandas.read_csv(study(6)).sort_values("arm", kind="stable")
    for block in "arm", "conversation":
        frame.assign(arm=frame.arm.mask(frame[block].duplicated())).to_csv("merged.csv", index=False)
        assert sizes(minicrf.report("merged.csv", by="arm"), "arm") == {"new": 120, "old": 120}
    is_blank = frame.conversation.duplicated() | (frame.conversation == "c3")  # that one has no condition
    frame.assign(arm=frame.arm.mask(is_blank)).to_csv("merged.csv", index=False)
    assert sizes(minicrf.report("merged.csv", by="arm"), "arm") == {"new": 80, "old": 120, "(blank)": 40}


@pytest.mark.parametrize("heading", ["conversation", "interview", "whatever"])
@pytest.mark.parametrize("by", [None, "site"])
def test_a_table_of_conditions_may_have_its_key_second(study, heading, by):
    sites = pandas.DataFrame({"site": ["north", "south", "north"], heading: ["c0", "c1", "c2"]})
    assert sizes(minicrf.report(study(3), by=by, conditions=sites), "site") == {"north": 80, "south": 40}


@pytest.mark.parametrize("tagged_with", ["nothing", "the codebook", "no codebook"])
@pytest.mark.slow
def test_speakers_whom_a_codebook_gives_no_codes_are_only_context(tagged_with):
    Path("codes.csv").write_text("code,roles,acts\nask,Interviewer,question\nother,Interviewer,*\n")
    pandas.read_csv(EXAMPLES / "study/interviews.csv")[:90].to_csv(talk := "talk.csv", index=False)
    if tagged_with != "nothing":
        codebook = "codes.csv" if tagged_with == "the codebook" else None
        minicrf.tag_files("talk.csv", talk := "tagged.csv", codebook=codebook)
    report = minicrf.report(talk, "report.html", codebook="codes.csv")
    assert set(counts(report)) == {("Interviewer", "ask"), ("Interviewer", "other")}
    assert sum(report["groups"]["share"]) == pytest.approx(1) and "Visitor" not in report.findings[0]
    assert "Visitor" in report["answers"]["answerer"] and not report.warnings
    assert set(minicrf.check(talk, codebook="codes.csv")["speaker"]) == {"Interviewer"}


def test_a_codebook_s_codes_are_known_even_if_the_model_never_gives_them():
    Path("codes.csv").write_text("code\nprobe\nreply\n")
    Path("talk.csv").write_text("speaker,text,label\nAna,Do you like it?,\nBen,Yes.,Reply\n")
    report = minicrf.report("talk.csv", "report.html", codebook="codes.csv")
    assert report["utterances"]["act"] == ["qy", "reply"] and not report.warnings


def test_whatever_a_run_warns_of_is_in_its_page_and_workbook(tagged):
    rows = [("Ana", "Is it?", "", "qy"), ("Ben", "Yes.", "", "ny"), ("Ben", "Ha.", "joke", "x")]
    for name in "report.html", "report.xlsx":
        [warning] = minicrf.report(tagged("speaker text label", rows), name).warnings
    assert "joke" in warning and "mend any that is a slip" in Path("report.html").read_text("utf-8")
    assert warning in pandas.read_excel("report.xlsx", "about").in_words.tolist()


def test_tables_that_would_mislead_are_warned_of_or_refused():
    minicrf.tag_files(EXAMPLES / "lessons", "tagged.csv")
    frame = pandas.read_csv("tagged.csv")
    assert "use `only`" in minicrf.report(frame[frame.speaker == "Teacher"]).warnings[0]
    assert not minicrf.report(frame[frame.file != frame.file[30]]).warnings
    coded = frame[["speaker", "text"]].assign(**{"coder 1": frame.act, "coder 2": frame.act})
    assert "name it with `label_column`" in minicrf.report(coded).warnings[0]
    Path("codes.csv").write_text("code\nprobe\nreply\n")
    [warning] = minicrf.report(frame.assign(label=pandas.Series(["probe"])), codebook="codes.csv").warnings
    assert "mix the two" in warning
    coded.rename(columns={"coder 1": "label"}).to_csv("coded.csv", index=False)
    with pytest.raises(MinicrfError, match="cannot be cut"):
        minicrf.report("coded.csv", split=True)


def test_labels_that_the_model_s_codebook_merged_count_as_merged():
    rows = [
        "T,Why?,why,probe,probe,,",
        "S,So.,,tell,tell,tell,",
        "T,How?,why,probe,probe,,",
        "T,Who?,,probe,probe,probe,",
    ]
    Path("kept.csv").write_text("\n".join(["speaker,text,label,act,act_name,model_act,row_id", *rows]))
    assert minicrf.report("kept.csv")["utterances"]["act"] == ["probe", "tell", "probe", "probe"]


def test_an_uncomputed_formula_in_another_column_is_only_text(study):
    pandas.read_csv(study(2)).assign(more="=1+1").to_excel("talk.xlsx", index=False)
    assert set(minicrf.check("talk.xlsx", n=10)["more"]) == {"=1+1"}


def test_a_codebook_s_merges_and_roles_apply_to_labels_beside_a_model_s_acts():
    Path("codes.csv").write_text("code,merge into,roles\nprobe,,Ana\nwhy,probe,Ana\n")
    Path("talk.csv").write_text("speaker,text,label\nAna,Do you like it?,\nBen,Yes.,\nAna,Why?,why\n")
    assert minicrf.report("talk.csv", codebook="codes.csv")["utterances"]["act"] == ["qy", "probe"]
    Path("talk.csv").write_text("speaker,role,text\nCy,guest,Do you like it?\nBen,guest,Yes.\n")
    with pytest.raises(MinicrfError, match="role"):
        minicrf.report("talk.csv", codebook="codes.csv")
