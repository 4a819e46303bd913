import tracemalloc

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factify import InputError
from factify.inputs.documents.read import read_source
from factify.inputs.documents.word import package
from tests.source_files import cell, paragraph, run, table, word_file

RAISED = '<w:vertAlign w:val="superscript"/>'
DELETED = "<w:del><w:r><w:delText>gladly </w:delText></w:r></w:del>"


def field(instruction, result, form=""):
    begin = f'<w:r><w:fldChar w:fldCharType="begin">{form}</w:fldChar></w:r>'
    separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("separate", "end"))
    return f"{begin}{instruction}{separate}{result}{end}"


def control(content):
    return f"<w:sdt><w:sdtPr/><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.fixture
def read(tmp_path):
    return lambda body, **parts: read_source(word_file(tmp_path / "a.docx", body, **parts))


WRAPPERS = {
    "insertion": "<w:ins>{}</w:ins>".format,
    "move": "<w:moveTo>{}</w:moveTo>".format,
    "link": "<w:hyperlink>{}</w:hyperlink>".format,
    "smart tag": "<w:smartTag>{}</w:smartTag>".format,
    "simple field": '<w:fldSimple w:instr="REF x">{}</w:fldSimple>'.format,
    "field": lambda result: field(run("IF 1 = 1"), result),
    "content control": control,
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapped_word_is_read(read, wrapper):
    assert read(paragraph("It did ", WRAPPERS[wrapper](run("not ")), "approve.")) == "It did not approve."


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.text("abc", min_size=1), st.lists(st.sampled_from(list(WRAPPERS)), max_size=4)), min_size=1)
)
def test_wrapping_and_deletions_never_change_the_words(tmp_path_factory, words):
    runs = []
    for word, wrappers in words:
        runs.append(DELETED + run(f"{word} "))
        for wrapper in wrappers:
            runs[-1] = WRAPPERS[wrapper](runs[-1])
    path = word_file(tmp_path_factory.getbasetemp() / "wrapped.docx", paragraph(*runs))
    assert read_source(path).split() == [word for word, _ in words]


@pytest.mark.parametrize(
    "unshown",
    [
        DELETED,
        f"<w:moveFrom>{run('9')}</w:moveFrom>",
        *(run("9", look) for look in ("<w:strike/>", "<w:dstrike/>", "<w:vanish/>", '<w:rStyle w:val="Old"/>')),
    ],
)
def test_deleted_struck_and_hidden_text_is_left_out(read, unshown):
    styles = '<w:style w:styleId="Old"><w:basedOn w:val="Cut"/></w:style><w:style w:styleId="Cut"><w:strike/></w:style>'
    assert read(paragraph("The fare is ", unshown, "5 euros."), styles=styles) == "The fare is 5 euros."


@pytest.mark.parametrize("look", ['<w:strike w:val="0"/>', "<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>"])
def test_text_that_is_no_longer_struck_is_read(read, look):
    assert read(paragraph(run("Current.", look))) == "Current."


def test_a_deleted_row_goes_and_a_deleted_paragraph_mark_joins_two(read):
    rows = table(["Pier", "Hurt"], ["<w:trPr><w:del/></w:trPr>", "North", "9"], ["South", "2"])
    halves = paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", "It is ") + paragraph("shut.")
    assert read(halves + rows) == "It is shut.\n\nPier | Hurt\nSouth | 2"


def test_superscripts_and_notes_stay_apart_from_numbers(read):
    notes = "".join(
        f'<w:footnote w:id="{n}">{paragraph(text)}</w:footnote>' for n, text in enumerate(["Cut.", "By us."])
    )
    marks = [f'<w:r><w:footnoteReference w:id="{n}"/></w:r>' for n in range(2)]
    body = paragraph("12", marks[1], " hurt", f"<w:del>{marks[0]}</w:del>", ", 10", run("1", RAISED), run("2", RAISED))
    assert read(body, footnotes=notes) == "12 [1] hurt, 10¹²\n[1] By us."


def test_a_text_box_is_read_once_and_after_its_paragraph(read):
    box = f"<w:txbxContent>{paragraph('Rating: False')}</w:txbxContent>"
    both = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    assert (
        read(paragraph("We looked ", f"<w:r><mc:AlternateContent>{both}</mc:AlternateContent></w:r>", "into it."))
        == "We looked into it.\nRating: False"
    )


def test_form_fields_give_their_values(read):
    ticked = '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'
    chosen = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Passed"/><w:listEntry w:val="Failed"/></w:ddList>'
    assert read(paragraph(field("", "", ticked), " Result: ", field("", "", chosen))) == "☒ Result: Failed"


def test_headers_and_list_numbers_show_but_page_numbers_do_not(read):
    level = '<w:lvl w:ilvl="0"><w:start w:val="3"/><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="(%1)"/></w:lvl>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
    numbering += '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    item = '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
    body = paragraph(item, "Shut it.") + paragraph(item, "Mend it.")
    body += '<w:sectPr><w:headerReference r:id="header"/><w:footerReference r:id="footer"/></w:sectPr>'
    text = read(body, numbering=numbering, header=paragraph("Draft 2"), footer=paragraph("Page 1 of 2"))
    assert text == "Draft 2\n(iii) Shut it.\n(iv) Mend it."


def test_tables_keep_their_columns(read):
    inner = cell(paragraph("See below") + table(["Boats", "Sunk"], ["9", "1"]))
    rows = table(
        [cell("Casualties", '<w:gridSpan w:val="3"/>')],
        ["Pier", "Injured", "Rescued"],
        ["North", control(cell("2")), "40"],
        ["South", "", inner],
    )
    assert read(rows + paragraph("End.")) == (
        "Casualties\n\nPier | Injured | Rescued\nNorth | 2 | 40\nSouth |  | See below\n\nBoats | Sunk\n9 | 1\n\nEnd."
    )


def test_a_cell_merged_down_1200_rows_comes_once(read):
    below = ([cell("", "<w:vMerge/>"), str(number)] for number in range(1, 1200))
    text = read(table(["Pier", "Day"], [cell("North", '<w:vMerge w:val="restart"/>'), "0"], *below))
    assert text.count("North") == 1 and text.endswith("\n| 1198\n| 1199")


def test_a_file_from_another_program(tmp_path):
    word = docx.Document()
    word.add_heading("Fares")
    word.add_paragraph("Up by 10").add_run("2").font.superscript = True
    word.add_paragraph("Children go free.", "List Number")
    word.save(tmp_path / "a.docx")
    assert read_source(tmp_path / "a.docx") == "Fares\nUp by 10²\n1. Children go free."


def test_memory_does_not_grow_with_blank_paragraphs(tmp_path):
    peaks = []
    for count in (7_000, 21_000):
        path = word_file(tmp_path / "a.docx", "<w:p/>" * count + paragraph("End."))
        tracemalloc.start()
        assert read_source(path) == "End."
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_too_much_markup_is_refused_before_it_is_parsed(read):
    with pytest.raises(InputError, match="over 4,000,000 tags"):
        read("</broken>" + "<w:p/>" * package.MOST_TAGS)


@pytest.mark.parametrize("body", ["<w:p>", "<w:ins>" * 600 + "</w:ins>" * 600, "&unknown;"], ids=range(3))
def test_damaged_markup_gets_one_sentence(read, body):
    with pytest.raises(InputError, match='"a.docx" is not a Word file that can be read'):
        read(body)
