"""Sphinx configuration. The build needs no network."""

import sklearn_evalkit

project = "sklearn-evalkit"
author = "the sklearn-evalkit developers"
copyright = f"2026, {author}"
release = sklearn_evalkit.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
templates_path = ["_templates"]
exclude_patterns = ["_build", "_templates", "_tables", "examples"]
default_role = "literal"

autodoc_typehints = "none"
numpydoc_show_class_members = False

html_theme = "pydata_sphinx_theme"
html_title = project
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_sourcelink = False
html_theme_options = {
    "show_toc_level": 2,
    "navigation_depth": 2,
    # The study's tables need the whole width.
    "secondary_sidebar_items": {"**": ["page-toc"], "trust_cross_validation": []},
}
toc_object_entries_show_parents = "hide"

sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "auto_examples",
    "abort_on_example_error": True,
    "download_all_examples": False,
    "within_subsection_order": "FileNameSortKey",
    "write_computation_times": False,
}


def _skip_scikit_learns_members(app, what, name, member, skip, options):
    # Inherited methods refer to pages of scikit-learn's manual, which is not here.
    module = getattr(member, "__module__", None) or ""
    return (
        skip or module.startswith(("sklearn.", "builtins")) or name.endswith("_request")
    )


def setup(app):
    app.connect("autodoc-skip-member", _skip_scikit_learns_members)
