import csv
import io
import shutil
import subprocess
from dataclasses import replace

import pytest

from mmdefect.studies.formats import Table, as_csv, as_latex, as_markdown
from mmdefect.studies.report import write_report
from mmdefect.studies.statistics import Interval
from mmdefect.studies.tables import tables_of, verdict

NAME = r"=1+1 | <b>$x_1$ 50% \input{a} & [b]"
AWKWARD = Table(
    NAME, [NAME], ["Model", NAME], [[NAME, "-1.0 ± 2"], ["[1]", "*"]], [NAME], [{NAME: NAME, "d": -1.0}]
)


def test_names_stay_text_in_every_format():
    header, row = csv.reader(io.StringIO(as_csv(AWKWARD)))

    assert (header[0], row[0], row[1]) == (f"'{NAME}", f"'{NAME}", "-1.0")
    assert r"=1+1 \| \<b\>\$x\_1\$ 50% \\input{a} \& \[b\]" in as_markdown(AWKWARD)
    assert r"\input" not in as_latex(AWKWARD)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(finished, tmp_path):
    tables = [path.read_text() for path in finished.result.report.parent.glob("*/*.tex")]
    preamble = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text("\n".join([preamble, *tables, as_latex(AWKWARD), r"\end{document}"]))

    done = subprocess.run(["pdflatex", "-halt-on-error", "all"], cwd=tmp_path, capture_output=True, text=True)

    assert len(tables) == 6
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def test_a_caveat_is_in_every_table_and_figure(finished):
    files = [
        path for path in finished.result.report.parent.glob("*/*") if path.suffix not in (".png", ".pdf")
    ]

    assert len(files) == 6 * 3 + 5
    assert all("Incomplete: without 1 unfinished run." in path.read_text() for path in files)


def test_the_papers_figure_stands_beside_ours(finished):
    dataset = finished.result.datasets[0]
    table = tables_of(dataset)["scores"]

    assert (
        table.cells[2][table.header.index("mAP50")]
        == f"{100 * dataset.rows[2].scores['map50'].mean:.1f} (77.7)"
    )
    assert table.cells[1][1:3] == ["0 of 1", "n/a"]
    assert table.notes[-1] == "In brackets: a paper."


def test_a_narrow_win_among_several_comparisons_is_qualified(finished):
    dataset = finished.result.datasets[0]
    wins = [
        replace(dataset.comparisons[1], interval=Interval(3, 0.1, "better", 0, 1, p)) for p in (0.04, 0.001)
    ]

    verdicts = [verdict(each, replace(dataset, comparisons=wins)) for each in wins]

    assert verdicts == ["better, but could be chance among 2 comparisons", "better"]
    assert verdict(wins[0], replace(dataset, comparisons=wins[:1])) == "better"


def test_a_new_report_removes_the_old_one_and_nothing_else(finished, tmp_path):
    folder = shutil.copytree(finished.result.report.parent, tmp_path / "results")
    (folder / "parts" / "mine.csv").touch()

    write_report(replace(finished.result, report=folder / "report.md", datasets=[]))

    assert [path.name for path in folder.glob("*/*")] == ["mine.csv"]
