"""One self-contained HTML page for a result."""

from base64 import b64encode
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from sdrtest.errors import InputError
from sdrtest.evidence.forward.rows import rows_needed
from sdrtest.presentation.citations import methods_paragraph
from sdrtest.presentation.html import body, tag
from sdrtest.presentation.plots import panels
from sdrtest.presentation.plots.style import PANEL_SIZE
from sdrtest.procedures.audit.audit import Audit, audit
from sdrtest.procedures.audit.subject import LARGE
from sdrtest.procedures.decide import DecideOptions, Decision, decide
from sdrtest.procedures.diagnose import Diagnosis
from sdrtest.procedures.grouped import Grouped
from sdrtest.results import Result

MOST_PANELS = 12


def write_report(result: Result, path: str | Path | None) -> str:
    paragraph, references = methods_paragraph(result)
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    page = "\n".join(
        [
            '<!doctype html><html lang="en"><head><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            tag("title", f"sdrtest: {result.sample.response.name}"),
            f"<style>{style}</style></head><body>",
            tag("h1", result.verdict),
            *_chapters(result),
            tag("h2", "Methods"),
            tag("p", paragraph),
            f"<ul>{''.join(tag('li', reference) for reference in references)}</ul></body></html>",
        ]
    )
    if path is not None:
        try:
            Path(path).write_text(page, "utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    return page


def _chapters(result: Result) -> Iterator[str]:
    yield body(result, "h3", _pictures)
    if isinstance(result, Grouped):
        for group, part in result.results.items():
            yield tag("h2", f"{result.table.index.name} = {group}. {part.verdict}")
            yield from _chapters(part)
    for title, companion in _companions(result):
        yield tag("h2", f"{title}. {companion.verdict}")
        yield body(companion, "h3", _pictures, skip=("Data",))


def _companions(result: Result) -> Iterator[tuple[str, Result]]:
    """The pages of the three procedures each show a choice of K and an audit."""
    if not isinstance(result, Decision | Diagnosis | Audit):
        return
    own = not isinstance(result, Audit) or result.test == "decide"
    options: Any = {
        k: v for k, v in result.settings.items() if own and k in DecideOptions.__annotations__
    }
    if not isinstance(result, Decision) and result.n >= rows_needed(result.sample.p):
        yield "Dimension", decide(result.sample, **options)
    if not isinstance(result, Audit):
        light: Any = {"n_bootstrap": 0, "remove": 1, "max_removed": 1} if result.n > LARGE else {}
        yield "Audit", audit(result.sample, test="decide", **options, **light)


def _pictures(result: Result, kind: str) -> str:
    images = []
    for panel in panels(result, kind)[:MOST_PANELS]:
        figure, image = Figure(PANEL_SIZE, layout="constrained"), BytesIO()
        axes = figure.subplots()
        panel(axes)
        figure.savefig(image, format="png", dpi=150)
        about = escape(f"Plot of {axes.get_ylabel()} against {axes.get_xlabel()}")
        images.append(
            f'<img alt="{about}" '
            f'src="data:image/png;base64,{b64encode(image.getvalue()).decode()}">'
        )
    return f'<div class="plots">{"".join(images)}</div>' if images else ""
