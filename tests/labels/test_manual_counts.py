from datetime import date, datetime

import pytest

from passerby.errors import InputError
from passerby.labels.manual_counts import ManualTally, read_tallies

DAY = date(2026, 3, 29)
HEAD = "start,end,name,in,out\n"
START, END = datetime(2026, 3, 29, 13), datetime(2026, 3, 29, 13, 15)


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read_tallies(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (HEAD + "2026-03-29 13:00,2026-03-29 13:15,Tür,1200,7", 2),
        (
            "sep=;\rStart;End;Line;IN;Out;;\r;;;;\r"
            "29.03.2026 13:00;13:15;Tür;1.200;7,0;;rain\rTotal;;;1200;7",
            4,
        ),
        (
            'Survey, "east\n\nDate\tStart time\tTo\tName\tIn (people)\tOut\r\n'
            "3/29/26\t1:00 PM\t1:15pm\tTür\t1,200\t7",
            4,
        ),
        (
            'date, time, name, in, out\n"Sunday, March 29th, 2026", 13:00-13:15, Tür, 1200, 7\n'
            ",,Total,1200,7",
            2,
        ),
        ("date,start,end,name,in,out\n29-Mar,1245,1300,Tür,,\n,1300,13.15,Tür,1 200,7\n", 3),
        (HEAD + "29 Mar 2026 1 p.m.,2026/3/29 13:15:00.000,'Tür,1200,7\n" + HEAD + "Counted by Ann", 2),
        (HEAD + "13:00,13h15,Tür,1200,7\n13:15,13:30,Tür,n/a,", 2),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_ordinary_sheets_give_the_same_tally(read, text, line, encoding):
    assert read(text, encoding, days=[DAY]) == [ManualTally(line, START, END, "Tür", 1200, 7)]


def test_our_own_counts_filled_in_by_hand(read):
    times = "2026-03-29T01:45:00+01:00,2026-03-29T03:00:00+02:00"
    (tally,) = read(
        f"start,end,kind,name,seconds_observed,in,out\n{times},line,'-1,900.0,3,\n"
        f"{times},zone,hall,900.0,5,5\n{times},line,gate,0,,\n"
    )
    assert f"{tally.start.isoformat()},{tally.end.isoformat()}" == times
    assert (tally.name, tally.came, tally.went) == ("-1", 3, None)


@pytest.mark.parametrize(
    ("cells", "start", "end"),
    [
        ("2026-03-29 23:45,00:00", "2026-03-29T23:45", "2026-03-30T00:00"),
        ("2026-03-29 23:45,24:00", "2026-03-29T23:45", "2026-03-30T00:00"),
        ("2026-03-29 12:00 AM,12:15 pm", "2026-03-29T00:00", "2026-03-29T12:15"),
        ("2026-03-29 08:00-05:00,", "2026-03-29T08:00-05:00", None),
        ("2026-03-29 08:00-08:15,", "2026-03-29T08:00", "2026-03-29T08:15"),
        ("2026-03-29 08:00 GMT+1,08:15", "2026-03-29T08:00+01:00", "2026-03-29T08:15+01:00"),
        ("2026-02-01 0:00,", "2026-02-01T00:00", None),
        ("Sun 2026/02/01 8.15,1.15 PM", "2026-02-01T08:15", "2026-02-01T13:15"),
        ("29.03.26 23:45,29.03.26 24:00", "2026-03-29T23:45", "2026-03-30T00:00"),
        ("2026-03-29T08:00Z,", "2026-03-29T08:00+00:00", None),
    ],
)
def test_times(read, cells, start, end):
    (tally,) = read(f"start,end,in\n{cells},1")
    assert tally.start.isoformat(timespec="minutes") == start
    assert (tally.end and tally.end.isoformat(timespec="minutes")) == end


def test_the_order_of_day_and_month_is_never_guessed(read):
    text, february, january = "start,in\n01/02/2026 08:00,1\n", date(2026, 2, 1), date(2026, 1, 2)
    assert read(text, dates="dmy", days=[january])[0].start.date() == february
    assert read(text + "01/13/2026 08:00,\n")[0].start.date() == january
    assert read(text, days=[february])[0].start.date() == february
    assert read(text, days=[january])[0].start.date() == january
    for days in ([], [january, february], [DAY]):
        with pytest.raises(InputError, match=r"line 2: start '01/02/2026 08:00'.*--tally-dates"):
            read(text, days=days)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("08:00,,a,1,1", "line 2: start '08:00' has no date"),
        ("2026-03-29,,a,1,1", "not a date and time"),
        ("46110.33,,a,1,1", "not a date and time"),
        ("2026-03-29 08:00 CET,,a,1,1", "not a date and time"),
        ("2026-02-30 08:00,,a,1,1", "'2026-02-30 08:00' is not a date"),
        ("March 2026 08:00,,a,1,1", "not a date"),
        ("2026-03-29 12:45,1:00,a,1,1", "end '1:00' is not after"),
        ("2026-03-29 07:45-08:00,,a,1,1", "a time or in an offset"),
        ("2026-03-29 1:00 - 1:15 pm,,a,1,1", "am or pm"),
        ("2026-03-29 08:00,,a,1.5,1", "in '1.5' is not a whole number"),
        ("2026-03-29 08:00,,a,1.000,1", "may be 1 or 1000"),
        ("2026-03-29 08:00,,a,1,-", "out '-' is not a whole number"),
        ("2026-03-29 08:00,,a,-1,1", "not a number of people"),
        ("2026-03-29 08:00,,a,1,200,7", "6 cells under 5 headings"),
        ('2026-03-29 08:00,,"a,1,1\n2026-03-29 08:15,,a,1,1\n', "line 2 .*never closed"),
        ("2026-03-29 08:00,,a,1,1\n2026-03-29 08:15,,,1,1", "line 3: name '' is blank"),
        ("13/01/2026 08:00,,a,1,1\n01/14/2026 08:00,,a,1,1", "line 2.*day first.*line 3.*month first"),
        ("2026-03-29 08:00,,a,,", "no row has a count"),
    ],
)
def test_a_doubtful_row_is_named(read, rows, cause):
    with pytest.raises(InputError, match=rf"t\.csv: .*{cause}"):
        read(HEAD + rows)


def test_a_doubtful_sheet_is_refused(read, tmp_path):
    with pytest.raises(InputError, match="past midnight"):
        read("date,time,in\n2026-03-29,23:45,1\n,00:00,1")
    with pytest.raises(InputError, match="no heading in or out"):
        read("start,north,south\n2026-03-29 08:00,1,1")
    with pytest.raises(InputError, match="two columns headed in"):
        read("start,in,out,in,out\n2026-03-29 08:00,1,2,3,4")
    with pytest.raises(InputError, match="as CSV"):
        read_tallies(tmp_path / "t.XLSX")


def test_a_time_whose_zero_a_spreadsheet_dropped(read):
    (tally,) = read("start,end,Inbound,Outbound\n800,815,12,7", days=[DAY])
    assert (tally.start, tally.end) == (datetime(2026, 3, 29, 8), datetime(2026, 3, 29, 8, 15))
    assert (tally.came, tally.went) == (12, 7)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Datum;Start;End;In\n02.06.2026;08:00;08:05;12", "'datum' holds '02.06.2026'.*head the column date"),
        ("Jour;Start;End;In\n2 June;08:00;08:05;12", "head the column date"),
        ("Date;Start;Ende;In\n29.03.2026;08:00;08:05;12", "'ende' holds '08:05'.*head the column end"),
        ("Start;Fin;In\n800;805;12", "head the column end"),
    ],
)
def test_a_date_or_end_under_an_unknown_heading_is_not_assumed(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text, days=[DAY])


def test_other_columns_are_passed_over(read):
    assert read("Time,In,Total,Notes\n13:00,120,130,2 prams", days=[DAY])[0].start == START
