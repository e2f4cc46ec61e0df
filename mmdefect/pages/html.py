"""Self-contained HTML pages from Jinja templates.

A template is named by its path inside the package, and extends the shared one::

    {% extends "pages/templates/base.html" %}
    {% block title %}...{% endblock %}
    {% block content %}<img src="{{ picture | jpeg_uri }}"> {{ share | percent }}{% endblock %}

Every value is escaped. The page's content security policy allows no script and no request, unless the block
``policy`` adds to it.
"""

import base64
import io
from functools import cache
from typing import Any

import jinja2
import numpy as np

from mmdefect.pages.colours import class_colour
from mmdefect.pages.pixels import to_pillow
from mmdefect.pages.wording import counted, percent, shortened
from mmdefect.version import __version__


def data_uri(content: bytes, media_type: str) -> str:
    """Return an address that holds ``content`` itself."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def jpeg_uri(image: np.ndarray, quality: int = 85, max_bytes: int = 120_000) -> str:
    """Return a uint8 grey or RGB thumbnail as an embedded JPEG, of lower quality if it is too noisy to fit."""
    stream = io.BytesIO()
    to_pillow(image).save(stream, "JPEG", quality=quality, subsampling=0)  # keeps thin lines coloured
    if stream.tell() > max_bytes and quality > 1:
        return jpeg_uri(image, quality // 2, max_bytes)
    return data_uri(stream.getvalue(), "image/jpeg")


def svg_uri(svg: bytes) -> str:
    """Return an SVG file, such as ``figures.figure_bytes`` makes, as an embedded image."""
    return data_uri(svg, "image/svg+xml")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mmdefect", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        class_colour=class_colour,
        counted=counted,
        jpeg_uri=jpeg_uri,
        percent=percent,
        shortened=shortened,
        svg_uri=svg_uri,
        thousands="{:,}".format,
    )
    environment.globals["version"] = __version__
    return environment


def render(template: str, /, **values: Any) -> str:
    """Return the page made from ``template``, for instance ``evaluation/templates/report.html``."""
    return _environment().get_template(template).render(values)
