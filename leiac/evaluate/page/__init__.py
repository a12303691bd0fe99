"""The report as one HTML page that loads nothing.

The totals are plain HTML. The rows are data, of which `viewer.js` draws a page at a time.
"""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from .. import Fields
from ..drift.edits import edits_of
from ..problems import place_of
from ..scores.rows import holders
from .changes import baseline_section
from .charts import metrics_section
from .failures import Drifts, failures_section
from .markup import Markup, section, tag
from .rows import rows_section
from .totals import TITLE, blocks_section, header, limits_section, matrix_section

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>{title}</title>
<style>
{style}</style></head>
"""


def as_html(report: Fields) -> str:
    rows, edits = list(holders(report["cases"])), edits_of(report["findings"])
    drifts = Drifts(report, edits)
    remarks = [each for each in report["findings"] if each["severity"] != "error"]
    notes = [": ".join(filter(None, [place_of(each), each["message"]])) for each in remarks]
    notes += report["notes"]
    sections = {
        "Failures": failures_section(report, rows, drifts),
        "Minimums": limits_section(report),
        "Matrix": matrix_section(report),
        "Baseline": baseline_section(report),
        "Metrics": metrics_section(report),
        "Rows": rows_section(report, rows, drifts),
        "Blocks": blocks_section(rows),
        "Notes": section("notes", "Notes", (tag("p.muted", each) for each in notes)),
    }
    links = (tag("a", name, href=f"#{name.lower()}") for name, each in sections.items() if each)
    main = tag("main", header(report, drifts), tag("nav", links), sections.values())
    script = _asset("row.js") + _asset("viewer.js")
    digest = b64encode(sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    head = _HEAD.format(policy=policy, title=TITLE, style=_asset("style.css") + _asset("rows.css"))
    viewer = tag("script", Markup(script), type="module") if sections["Rows"] else ""
    return f"{head}<body>{main}{viewer}</body></html>\n"


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")
