"""Workbooks, Word documents and ELAN files."""

import datetime
import io

import openpyxl
import pytest

from minicrf import MinicrfError

from ..specimens import docx

TALK = [("Ana", "Is it far?"), ("Ben", "No.")]
TABLE = [("Speaker", "Text"), *TALK]


def workbook(hidden=(), **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_the_sheet_with_the_transcript_is_found(said, caplog):
    data = workbook(
        Notes=[["Recorded in the kitchen."]],
        Old=TABLE[:2],
        Talk=TABLE,
        People=[("Name", "Age"), ("Ana", 30)],
        hidden=["Old"],
    )
    assert said(data, "talk.xlsx") == TALK
    assert 'left out "Notes" and "People"' in caplog.text


def test_two_transcripts_in_a_workbook_need_a_choice(said):
    data = workbook(One=TABLE[:2], Two=TABLE)
    with pytest.raises(MinicrfError, match=r'"One" and "Two".*--sheet'):
        said(data, "talk.xlsx")
    with pytest.raises(MinicrfError, match='no sheet "Three"'):
        said(data, "talk.xlsx", sheet="Three")
    assert said(data, "talk.xlsx", sheet="two") == said(data, "talk.xlsx", sheet="3") == TALK


def test_cells_that_excel_took_for_something_else(read):
    rows = [
        ("start", "speaker", "text"),
        (datetime.time(0, 1, 5), 1, "=so what now?"),
        (None, 2, 42),
        (None, 1, "a_x000D_b"),
    ]
    (talk,) = read(workbook(Talk=rows), "talk.xlsx")
    assert [(u.start, u.speaker, u.text) for u in talk] == [
        (65, "1", "=so what now?"),
        (None, "2", "42"),
        (None, "1", "a\rb"),
    ]


def test_name_and_text_pasted_into_one_column(said):
    assert said(workbook(Talk=[["Ana: Is it far?"], ["Ben: No."]]), "talk.xlsx") == TALK


def paragraph(text):
    return f"<p><r><t>{text}</t></r></p>"


def grid(rows):
    return (
        "<tbl>"
        + "".join("<tr>" + "".join(f"<tc>{paragraph(cell)}</tc>" for cell in row) + "</tr>" for row in rows)
        + "</tbl>"
    )


DETAILS = grid([("Date", "3 May"), ("Place", "Leeds")])
SPEECH = paragraph("Ana: Is it far?") + paragraph("Ben: No.")


@pytest.mark.parametrize(
    "body",
    [
        "<p><r><t>Ana: Is it </t></r><del><r><delText>near</delText></r></del>"
        "<ins><r><t>far?</t></r></ins></p>"
        f"<sdt><sdtContent>{paragraph('Ben: No.')}</sdtContent></sdt>",
        "<p><pPr><tabs><tab/></tabs></pPr><r><t>Ana: Is it far?</t><br/><t>Ben: No.</t></r></p>",
        "<p><r><t>Ana   0:03</t><br/><t>Is it far?</t></r></p><p><r><t>Ben   0:05</t><br/><t>No.</t></r></p>"
        + paragraph("Ana stopped transcription"),
        DETAILS + SPEECH,
        paragraph("Interview 4") + DETAILS + grid(TABLE),
        grid(TABLE[:2]) + paragraph("Page 2") + grid([TABLE[0], TALK[1]]),
        grid([("Ana:", "Is it far?"), ("Ben:", "No.")]),
        f"<tbl><tr><tc>{SPEECH}</tc></tr></tbl>",
    ],
)
def test_word_documents(said, body):
    assert said(docx(body), "talk.docx") == TALK


def test_a_later_paragraph_belongs_to_the_same_speaker(said):
    assert said(docx(SPEECH + paragraph("It is near.")), "talk.docx") == [*TALK, ("Ben", "It is near.")]


@pytest.mark.parametrize("data", [workbook(Talk=TABLE), docx(SPEECH)], ids=["xlsx", "docx"])
def test_a_file_cut_short(read, data):
    with pytest.raises(MinicrfError, match="damaged"):
        read(data[: len(data) // 2])


def eaf(*tiers):
    slots = '<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/><TIME_SLOT TIME_SLOT_ID="t2"/>'
    slots += '<TIME_SLOT TIME_SLOT_ID="t3" TIME_VALUE="2000"/>'
    return f"<ANNOTATION_DOCUMENT><TIME_ORDER>{slots}</TIME_ORDER>{''.join(tiers)}</ANNOTATION_DOCUMENT>"


def tier(name, text, slot=None, more=""):
    kind = "ALIGNABLE_ANNOTATION" if slot else "REF_ANNOTATION"
    place = f'TIME_SLOT_REF1="t{slot}" TIME_SLOT_REF2="t{slot + 1}"' if slot else 'ANNOTATION_REF="Ana"'
    value = f"<ANNOTATION_VALUE>{text}</ANNOTATION_VALUE>"
    annotation = f'<ANNOTATION><{kind} ANNOTATION_ID="{name}" {place}>{value}</{kind}></ANNOTATION>'
    return f'<TIER TIER_ID="{name}" {more}>{annotation}</TIER>'


def test_elan_tiers(read, caplog):
    text = eaf(
        tier("Ben", "No. Near.", 2),
        tier("Ana", "¿Lejos?", 1),
        tier("en", "Far?", more='PARENT_REF="Ana" PARTICIPANT="Ana"'),
        tier("gestures", "nod", 1),
    )
    (talk,) = read(text, "talk.eaf")
    assert [(u.speaker, u.text, u.start, u.end) for u in talk] == [
        ("Ana", "¿Lejos?", 0.5, None),
        ("Ben", "No. Near.", None, 2),
    ]
    assert 'left out the tiers "en" and "gestures"' in caplog.text
    (talk,) = read(text, "talk.eaf", text_column="en,Ben")
    assert [(u.speaker, u.text, u.start) for u in talk] == [("Ana", "Far?", 0.5), ("Ben", "No. Near.", None)]


def test_two_elan_tiers_of_one_person_need_a_choice(read):
    with pytest.raises(MinicrfError, match=r'"words" and "hands".*--text-column'):
        read(eaf(tier("words", "Hi.", 1, 'PARTICIPANT="Ana"'), tier("hands", "wave", 1, 'PARTICIPANT="Ana"')))
