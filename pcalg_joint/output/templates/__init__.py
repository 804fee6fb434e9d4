"""The templates of the report and of GraphML."""

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pcalg_joint.output"),
    autoescape=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)
