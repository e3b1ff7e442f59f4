import pytest

from minicrf import MinicrfError


def srt(*texts):
    """Cues of a second each, with no pause between them."""
    return "".join(
        f"{n + 1}\n00:{n // 60:02}:{n % 60:02},000 --> 00:{n // 60:02}:{n % 60:02},999\n{text}\n\n"
        for n, text in enumerate(texts)
    )


def test_the_blocks_tags_and_escapes_of_webvtt(said):
    text = (
        "\ufeffWEBVTT - a title\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:left\n\n"
        "first cue\n00:01.000 --> 00:02.000 line:0 align:start\n<v.loud R&amp;D>Is <i>1 &lt; 2</i>,\n"
        "<c.red>or</c> <00:01.500>not?</v> <v Ben>Yes.\n\nNOTE two\nlines\n\n"
        "01:00:02.000 --> 01:00:03.000\n<v Ben><ruby>Good<rt>gud</rt></ruby>.\n"
    )
    assert said(text) == [("R&D", "Is 1 < 2, or not?"), ("Ben", "Yes."), ("Ben", "Good.")]


def test_a_sentence_has_the_times_of_the_cues_that_it_lies_in(read):
    (talk,) = read(srt("A: Hi. Did you", "A: see it?", "B: No."))
    assert [(u.text, u.start, u.end) for u in talk] == [
        ("Hi.", 0, 0.999),
        ("Did you see it?", 0, 1.999),
        ("No.", 2, 2.999),
    ]


def test_cues_can_be_kept_whole(said):
    assert said(srt("A: Hi. Did you", "A: see it?"), split=False) == [("A", "Hi. Did you"), ("A", "see it?")]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace(",", "."),
    ],
)
def test_uneven_line_ends_lose_no_speech_and_add_none(said, damage):
    assert said(damage(srt("How many?", "12", "Oh."))) == [(None, "How many?"), (None, "12 Oh.")]


def test_a_dash_marks_a_new_but_unknown_speaker(said):
    assert said(srt("- so you went\n- i did", ">> good")) == [
        (None, "so you went"),
        (None, "i did"),
        (None, "good"),
    ]


def test_a_name_holds_until_the_next(said):
    assert said(srt("ANA: Hi.", "{\\an8}It is me.", "Come in.", "BEN: Thanks.")) == [
        ("ANA", "Hi."),
        ("ANA", "It is me."),
        ("ANA", "Come in."),
        ("BEN", "Thanks."),
    ]


def test_an_unnamed_cue_among_named_ones_is_by_nobody(said, caplog):
    assert said(srt(*["[A]: Yes.", "[B]: No."] * 3, "Hello?"))[-1] == (None, "Hello?")
    assert "names no speaker for 1 utterance" in caplog.text


def test_zoom_s_names_are_whatever_people_typed(said):
    names = ["ana ruiz", "Ben's iPhone (2)", "+1 555 010 2000", "Cy | Acme, Inc.", "the front desk"]
    assert said(srt(*(f"{name}: Hi." for name in names))) == [(name, "Hi.") for name in names]


def test_a_transcript_copied_from_a_video_page(said):
    assert said("0:00\nso today we\n0:02\nare going\n0:20\nnext\n") == [
        (None, "so today we are going"),
        (None, "next"),
    ]


def test_a_colon_in_captions_invents_no_speaker(said):
    assert {speaker for speaker, _ in said(srt("Hello.", "Remember: no phones.", "Yes."))} == {None}


def test_one_speaker_spelled_two_ways_finishes_a_sentence(said):
    assert said(srt("Zoë: Did you", "Zoe\u0308: see it?")) == [("Zoë", "Did you see it?")]


def test_captions_with_no_stops_or_pauses_are_still_cut(said):
    utterances = said(srt(*["and then we went on"] * 120), splitter="sentences")
    assert [len(text.split()) for _, text in utterances] == [60] * 10


def test_scrolling_captions_are_read_once(said):
    cues = ["so<00:00:00.500><c> what</c>", "so what", "so what\nnow<00:00:02.500><c> then</c>", "now then"]
    assert said(srt(*cues), splitter="sentences") == [(None, "so what now then")]


def test_captions_that_underline_each_word_are_read_once(said):
    cues = ["[A]: <u>Go</u> on.", "Go on.", "[A]: Go <u>on.</u>", "[B]: <u>Yes.</u>", "[A]: <u>Yes.</u>"]
    assert said(srt(*cues)) == [("A", "Go on."), ("B", "Yes."), ("A", "Yes.")]


def test_teams_puts_the_name_on_its_own_line(said):
    text = "0:0:0.0 --> 0:0:1.5\nAna Ruiz\nHi.\n0:0:2.0 --> 0:0:3.0\nBen\nHello.\n"
    text += "0:0:3.0 --> 0:0:4.0\nAna Ruiz\nSo.\n"
    assert said(text) == [("Ana Ruiz", "Hi."), ("Ben", "Hello."), ("Ana Ruiz", "So.")]


def test_what_whisper_prints(said):
    assert said("[00:00.000 --> 00:02.000]  Did you\n[00:02.000 --> 00:03.000]  see it?\n") == [
        (None, "Did you see it?")
    ]


def test_zoom_s_saved_captions_join_a_sentence(said):
    text = "[Ana] 14:02:00\nDid you see\n\n[Ana] 14:02:02\nthe bus?\n\n"
    text += "[Ben] 14:02:04\nno\n\n[Ben] 14:02:30\nwhy\n"
    assert said(text) == [("Ana", "Did you see the bus?"), ("Ben", "no"), ("Ben", "why")]


def test_a_damaged_timing_is_an_error(said):
    with pytest.raises(MinicrfError, match="line 6 has a damaged cue timing"):
        said(srt("Hi.") + "2\n00:00:02,000 --> 00:0x\nBye.\n")


@pytest.mark.parametrize(
    "timing", ["00:02.000 --> 00:0x", "00:0x.000 --> 00:03.000", "00:02.000 -->", "--> 00:03.000", "x --> y"]
)
def test_a_damaged_webvtt_cue_is_skipped_with_a_note(said, caplog, timing):
    text = f"WEBVTT\n\n00:01.000 --> 00:02.000\nHi.\n\nb\n{timing}\nLost.\n\n00:03.000 --> 00:04.000\nBye.\n"
    assert said(text) == [(None, "Hi."), (None, "Bye.")]
    assert "skipped 1 cue with a damaged timing, from line 7" in caplog.text


def test_a_webvtt_block_with_no_timing_is_kept_in_the_cue_above(said):
    assert said("WEBVTT\n\n00:01.000 --> 00:02.000\nHi.\n\nBye.\n") == [(None, "Hi."), (None, "Bye.")]


@pytest.mark.parametrize(
    "cues",
    [
        ["so what", "so what\nnow then", "now then\nwe go", "we go\nup"],
        ["so what", "so what", "so what\nnow then", "now then", "now then\nwe go", "we go", "we go\nup"],
        ["so what", "so what\nnow then", "so what\nnow then\nwe go", "now then\nwe go\nup"],
        ["so", "so what", "so what now", "so what now then", "we", "we go", "we go up"],
    ],
)
def test_captions_that_roll_up_or_grow_are_read_once(said, cues):
    assert said(srt(*cues)) == [(None, "so what now then we go up")]


def test_what_is_said_twice_is_kept(said):
    cues = ["No.", "No.", "No. Stop it.", "Why?", "Why?"]
    assert [text for _, text in said(srt(*cues))] == ["No.", "No.", "No.", "Stop it.", "Why?", "Why?"]


@pytest.mark.parametrize(
    "layout",
    ["[{}] {}", "({}) {}", "[{}]\n{}", "({}):\n{}", "- [{}] {}", ">> {}: {}", "<i>[{}]</i> {}", "{}:\n{}"],
)
def test_ways_to_name_a_speaker_in_a_cue(said, layout):
    turns = [("Ana", "Is it on?"), ("Ben", "It is."), ("Ana", "Good."), ("Ben", "Go on.")]
    assert said(srt(*(layout.format(*turn) for turn in turns))) == turns


def test_a_sound_is_no_speaker(said):
    cues = ["[Music] Hello.", "(laughs) Oh.", "[Music] Well.", "(DOOR SLAMS) Who is it?", "[Applause]", "Me."]
    assert {speaker for speaker, _ in said(srt(*cues))} == {None}


def test_one_speaker_in_brackets_among_unnamed_cues(said):
    assert said(srt("- [Narrator] Long ago,", "it rained.", "- Did it?")) == [
        ("Narrator", "Long ago, it rained."),
        (None, "Did it?"),
    ]


def test_sbv_breaks_a_line_with_a_tag(said):
    text = "0:00:01.000,0:00:02.000\n>> ANA: Is it[br]far?\n\n0:00:02.000,0:00:03.000\n>> BEN: No.\n"
    assert said(text) == [("ANA", "Is it far?"), ("BEN", "No.")]


def test_webex_names_the_speaker_in_the_identifier(said):
    text = (
        'WEBVTT\n\n1 "Ana" (7)\n00:01.000 --> 00:02.000\nHi.\n\n2 "Ben" (8)\n00:02.000 --> 00:03.000\nNo.\n'
    )
    assert said(text) == [("Ana", "Hi."), ("Ben", "No.")]


def test_meet_s_captions_name_a_speaker_when_they_change(said):
    cues = ["(Ana Ruiz)\nIs it far\nfrom here?", "I hope not.\n\n(Ben)\nNo.", "(Ana Ruiz)\nGood.\n-"]
    assert said(srt(*cues)) == [
        ("Ana Ruiz", "Is it far from here?"),
        ("Ana Ruiz", "I hope not."),
        ("Ben", "No."),
        ("Ana Ruiz", "Good."),
    ]


def test_a_table_with_spans_of_time_is_no_captions(said):
    text = "when | speaker | text\n0:01 - 0:02 | Ana | Hi. So.\n0:02 - 0:03 | Ben | No.\n"
    assert said(text) == [("Ana", "Hi. So."), ("Ben", "No.")]
