"""The report's template, with its styles and scripts."""

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("pcalg_joint.output"),
    autoescape=True,
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
