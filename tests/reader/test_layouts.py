"""Telling the data from titles, headers, totals and broken rows."""

import pytest

from duckgrove.errors import GroveError
from tests.reader.sales import BODY, CLEAN, HEADER, ROWS


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("text", "reasons"),
    [
        ("\ufeff" + CLEAN + "\x1a", []),
        ("Sales,,\n\n" + CLEAN, [(1, "above the header")]),
        ("Shop:,East\nPrinted:,2024-04-01\n" + CLEAN, [(n, "above the header") for n in (1, 2)]),
        ("Sales, March, all shops\n\n" + CLEAN, [(1, "above the header")]),
        ("sep=;\n" + CLEAN.replace(",", ";"), [(1, "above the header")]),
        (HEADER + ",,\n \n" + BODY + "\n\n", []),
        (CLEAN.replace("\n", ",,\n"), []),
        (HEADER + BODY.replace("\n", ",\n"), []),
        (CLEAN.replace(",", " , ").replace(" tea ", ' "tea" '), []),
        (HEADER + ",,EUR\n" + BODY, [(2, "a row of units")]),
        (CLEAN + "合计,,3.5\n", [(4, "a totals row")]),
        (CLEAN + "Total:,3.5\n\nBy Li\n", [(4, "a totals row"), (6, "a note below the table")]),
        (CLEAN + "Total,,3.5\nAverage,,1.75\n", [(4, "a totals row"), (5, "a summary row")]),
        (CLEAN + "\nMax,,2\n", [(5, "a summary row")]),
        (CLEAN + ",,3.5\n", [(4, "a totals row")]),
        (CLEAN.replace("1.5\n", "1.5\n,小计,1.5\n"), [(3, "a totals row")]),
        (CLEAN.replace("1.5\n", "1.5\n" + HEADER), [(3, "the header again")]),
    ],
)
def test_rows_around_the_data_are_set_aside(read, text, reasons):
    table = read(text)
    assert (table.names, table.rows, table.reasons) == (["day", "item", "amount"], ROWS, reasons)


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("2024-03-03,a,1,2", "4 fields where the header has 3"),
        ("2024-03-03,a", "2 of 3 fields"),
        ('2024-03-03,"a,1', "a quote is not closed properly"),
    ],
)
def test_a_malformed_row_fails_or_is_set_aside_alone(read, line, reason):
    text = CLEAN.replace("1.5\n", f"1.5\n{line}\n")
    with pytest.raises(GroveError, match=f"sales.csv, line 3: {reason}.*`bad_rows`"):
        read(text)
    table = read(text, bad_rows="skip")
    assert (table.rows, table.rejected) == (ROWS, [("sales.csv", 3, reason, line)])


@pytest.mark.usefixtures("either_size")
def test_blank_lines_after_one_column_are_no_rows(read):
    assert read("n\n1\n2\n\n\n").rows == [(1,), (2,)]


def test_a_file_cut_off_in_its_last_row_is_refused(read):
    with pytest.raises(GroveError, match="line 4"):
        read("id,amount\nA1,1\nA2,2\nA")
    assert read("id,amount\nA1,1\nA2", short_rows="pad").rows == [("A1", 1), ("A2", None)]


@pytest.mark.parametrize(
    "text",
    [
        "item,day,n\nSoap,2024-03-01,1\nColgate Total,,5\nTea,2024-03-02,2\n",
        "item,n\nAim,1\nColgate,5\nColgate Total,5\n",
        "id,name,n\n101,Soap,1\n102,Tea,2\n103,Jam,2\nSUM-12,Paste,7\n104,Oil,2\n",
        "item,n\nBeitrag,1\nVersicherungssumme,500\nRabatt,2\n",
    ],
)
def test_a_name_with_total_in_it_is_data(read, text):
    assert len(read(text).rows) == text.count("\n") - 1


@pytest.mark.parametrize("day", ["", "2024-03-01,"])
def test_named_subtotals_are_known_by_their_sums(read, day):
    groups = {"North": [1, 2], "South": [4, 8], "West": [16, 32]}
    text = "area,day,n\n" if day else "area,n\n"
    for area, amounts in groups.items():
        text += "".join(f"{area},{day}{amount}\n" for amount in amounts)
        text += f"{area} Total,{day[-1:]}{sum(amounts)}\n"
    assert [row[-1] for row in read(text).rows] == [1, 2, 4, 8, 16, 32]


@pytest.mark.usefixtures("either_size")
@pytest.mark.parametrize(
    ("footer", "rows"),
    [
        ("Average,x,3", 4),
        ("Average,,3", 3),
        ("Total,,9\nAverage,,3\nMax,,6", 3),
        ("Average,,3\nTotal,,9", 3),
        ("Average,,4", 4),
        ("Max,,6", 4),
        ("合计,3笔,9", 3),
    ],
)
def test_a_footer_among_names_is_known_by_its_figures(read, footer, rows):
    assert len(read(f"name,note,n\nAnn,,1\nBo,,2\nCy,x,6\n{footer}\n").rows) == rows


def test_a_company_named_total_is_data(read):
    assert len(read("brand,litres\nBP,1\nTotal,5\nShell,2\nColgate Total,9\n").rows) == 4
    assert len(read("brand,litres\nBP,1\nShell,2\nTotal,3\n").rows) == 2
    unclear = "brand,litres\nBP,1\nShell,2\nTotal,7\n"
    with pytest.raises(GroveError, match=r"line 4.*`totals`"):
        read(unclear)
    assert [len(read(unclear, totals=way).rows) for way in ("keep", "skip")] == [3, 2]


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        (',a,A,"b\n(g)"\n0,1,2,3\n', ["column1", "a", "A_2", "b (g)"], 1),
        (",v\n0,1\n1,2\n", ["column1", "v"], 2),
        (",a,b\nx,p,q\ny,r,s\n", ["column1", "a", "b"], 2),
        ("item,2023,2024\ntea,1,2\n", ["item", "2023", "2024"], 1),
        ("name,age\nAl,unknown\nBo,5\n", ["name", "age"], 2),
        ("a,b,c,d\nx,,,\ny,,,\nz,1,,\n", ["a", "b", "c", "d"], 3),
        ("amount\n1,50\n2,50\n", ["amount"], 2),
        ("tags\nx\na;b\nc;d\ny\nz\n", ["tags"], 5),
        ("a,tags\n1,x;y;z\n2,x;y;z\n", ["a", "tags"], 2),
        ("a,b\n", ["a", "b"], 0),
    ],
)
def test_headers_are_found(read, text, names, count):
    table = read(text)
    assert (table.names, len(table.rows)) == (names, count)


def test_a_first_row_of_data_is_not_taken_for_headers(read):
    with pytest.raises(GroveError, match="`header_row`"):
        read(BODY)
    assert read(BODY, header_row=0).rows == ROWS
