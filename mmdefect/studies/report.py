"""Writing a study's results: a report, and each table and figure as files of its own."""

import json
from dataclasses import asdict
from urllib.parse import quote

from mmdefect.files import write_atomically, write_json
from mmdefect.studies.figures import figures_of
from mmdefect.studies.formats import FORMATS, as_markdown, markdown_text
from mmdefect.studies.identity import slug
from mmdefect.studies.results import StudyResult
from mmdefect.studies.tables import tables_of

RESULTS = "results.json"


def write_report(result: StudyResult) -> None:
    """Write everything beside ``result.report``, and remove what an earlier report had and this one lacks."""
    folder = result.report.parent
    page = [f"# {markdown_text(result.title)}\n", *(f"{markdown_text(note)}\n" for note in result.notes)]
    if result.unfinished:
        reasons = {failure.run: f": failed. {failure.reason}" for failure in result.failures}
        runs = [f"- {markdown_text(run + reasons.get(run, ''))}\n" for run in result.unfinished]
        page += ["## Unfinished runs\n", "".join(runs)]
    files: dict[str, bytes | str] = {}
    for dataset in result.datasets:
        for name, table in tables_of(dataset).items():
            files |= {f"{slug(dataset.name)}/{name}.{end}": write(table) for end, write in FORMATS.items()}
            page.append(as_markdown(table))
        figures = {f"{slug(dataset.name)}/{name}": content for name, content in figures_of(dataset)}
        files |= figures
        page.append(f"## Figures: {markdown_text(dataset.name)}\n")
        page += [f"![{markdown_text(file)}]({quote(file)})\n" for file in figures if file.endswith(".png")]
    files[result.report.name] = "\n".join(page)

    earlier = json.loads((folder / RESULTS).read_bytes())["files"] if (folder / RESULTS).exists() else []
    for path in folder.glob("*/*"):
        if path.relative_to(folder).as_posix() in earlier:
            path.unlink()
    write_json(folder / RESULTS, json.loads(json.dumps(asdict(result), default=str)) | {"files": list(files)})
    for file, content in files.items():
        write_atomically(folder / file, content)
