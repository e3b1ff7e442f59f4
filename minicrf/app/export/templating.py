"""What all of minicrf's pages share: the templates, and the values that charts show."""

import base64
import hashlib
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import jinja2
from markupsafe import Markup

from minicrf.app.export.results import UNSURE
from minicrf.schemes import Act, Scheme
from minicrf.util.messages import counted, percent, points, printable

# For the groups, in the order of their scheme. Charts add a texture or a label to each.
COLOURS = "#8fb5de #f59c45 #f0d264 #7fc276 #ee8384 #a5ddd8 #c09dd8 #ffc0d0 #c4a590 #cfcfcf".split()  # noqa: SIM905


class Slice(NamedTuple):
    """A count, as a chart or a table shows it."""

    name: str
    group: str | None  # which gives it its colour
    size: int
    share: float
    about: str  # what was counted, in words
    find: str = ""  # the query for its utterances; see report.js
    doubtful: float | None = None


class Bar(NamedTuple):
    label: str
    slices: list[Slice]


def group_of(act: Act) -> str:
    """The act's group. Where a scheme has no groups, each act is a group by itself."""
    return act.group or act.name


def about(scheme: Scheme) -> dict[str, Any]:
    """What every template needs to know of the scheme."""
    return {"scheme": scheme, "groups": list(scheme.groups or map(group_of, scheme.acts.values()))}


def generate(name: str, scheme: Scheme | None = None, **values: Any) -> Iterator[str]:
    """The text of the template `name`.html, filled with the `values`, a piece at a time.

    Its script is page.js and then any `name`.js. The page's policy lets no other script run.
    """
    scripts = [each for each in ("page.js", f"{name}.js") if each in TEMPLATES.list_templates()]
    script = "".join(TEMPLATES.get_template(each).render() for each in scripts)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template, known = TEMPLATES.get_template(f"{name}.html"), about(scheme or Scheme.plain([]))
    return template.generate(**known, **values, script=Markup(script), script_hash=script_hash)


def shown(value: Any) -> Any:
    """What a page prints for a value: nothing for None, and control characters spelled out."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value.replace("\r\n", "\n"), keep_layout=True)
    return "" if value is None else value


def _clock(time: float) -> str:
    minutes, seconds = divmod(int(time), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def _estimate(confidence: float) -> str:
    """The confidence as a whole percentage. A doubtful one is never rounded up to the limit."""
    return f"{min(confidence, UNSURE - 0.01) if confidence < UNSURE else confidence:.0%}"


def _wrapped(name: str, width: int) -> list[str]:
    """The whole name, on as many lines as it needs. SVG does not wrap text."""
    return textwrap.wrap(name[:500], width) or [""]


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("minicrf.app.export"),
    autoescape=True,
    finalize=shown,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
TEMPLATES.globals.update(COLOURS=COLOURS, UNSURE=UNSURE)
TEMPLATES.filters.update(
    clock=_clock,
    counted=counted,
    estimate=_estimate,
    group=group_of,
    number="{:,}".format,
    pc="{:.2%}".format,  # of a chart's width
    percent=percent,
    points=points,
    wrapped=_wrapped,
)
