"""What openpyxl does to a workbook by loading and saving it is not the agent's edit."""

import io
import zipfile

import openpyxl
import pytest
import tieout
import xlsxwriter


def made(dress, replacements=(), parts=()):
    """A small workbook, with some of its XML changed to what only Excel writes."""
    buffer, patched = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet("Plan")
        sheet.write_row("A1", ["Rent", 1200])
        dress(book, sheet)
    with zipfile.ZipFile(buffer) as old, zipfile.ZipFile(patched, "w") as new:
        for name, text in ({name: old.read(name).decode() for name in old.namelist()} | dict(parts)).items():
            for before, after in replacements:
                text = text.replace(before, after)
            new.writestr(name, text)
    return patched.getvalue()


def saved(content, **cells):
    book, buffer = openpyxl.load_workbook(io.BytesIO(content)), io.BytesIO()
    for address, value in cells.items():
        book.active[address] = value
    book.save(buffer)
    return buffer.getvalue()


def verdict(source, reference, output):
    return tieout.grade(source=source, reference=reference, output=output).verdict


@pytest.mark.parametrize("url", ["internal:Plan!A1", "https://example.com/notes#rent"])
def test_a_link_over_empty_cells(url):
    def linked(total):
        def dress(_, sheet):
            sheet.write_url("A3", url, string="Notes")
            sheet.write("B2", total)

        return made(dress, [('<hyperlink ref="A3"', '<hyperlink ref="A3:C3"')])

    source, answer = linked(None), linked(1250)
    assert openpyxl.load_workbook(io.BytesIO(saved(source))).active["B3"].value
    assert verdict(source, answer, saved(answer)) == "pass"
    assert verdict(source, saved(answer), answer) == "pass"
    assert verdict(source, answer, saved(answer, B3="Other")) == "review"
    assert verdict(source, answer, saved(answer, A3=None)) == "fail"


def test_a_plain_empty_cell_in_a_filled_row():
    def dress(book, sheet):
        sheet.set_row(0, None, book.add_format({"bg_color": "yellow"}))
        sheet.write_blank("C1", None, book.add_format({"num_format": 1}))

    source = made(dress, [('<xf numFmtId="1"', '<xf numFmtId="0"')])
    assert tieout.diff(source, saved(source))["changes"] == []


def test_a_linked_file_with_a_long_path():
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    long_path = "http://schemas.microsoft.com/office/2019/04/relationships/externalLinkLongPath"
    parts = {
        "xl/externalLinks/externalLink1.xml": f'<externalLink xmlns="{main}" xmlns:r="{kinds}">'
        '<externalBook r:id="rId1"/></externalLink>',
        "xl/externalLinks/_rels/externalLink1.xml.rels": "<Relationships "
        'xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="rId2" Type="{long_path}" Target="/finance/last.xlsx?F06D" TargetMode="External"/>'
        f'<Relationship Id="rId1" Type="{kinds}/externalLinkPath" Target="last.xlsx" TargetMode="External"/>'
        "</Relationships>",
    }
    link = f'<Relationship Id="rId9" Type="{kinds}/externalLink" Target="externalLinks/externalLink1.xml"/>'
    replacements = [
        ("</sheets>", '</sheets><externalReferences><externalReference r:id="rId9"/></externalReferences>'),
        ('Target="styles.xml"/>', f'Target="styles.xml"/>{link}'),
    ]
    source = made(lambda _, sheet: sheet.write("B2", "=[1]Plan!B1"), replacements, parts)
    assert tieout.diff(source, saved(source))["changes"] == []
