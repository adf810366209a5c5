"""A Sphinx extension that executes two chapters at a time. jupyter-book has no option for that."""

from sphinx.application import Sphinx


def setup(app: Sphinx) -> dict[str, bool]:
    def go_parallel(app: Sphinx) -> None:
        app.parallel = 2
        # It only copies files at the end, but does not say that it is safe.
        app.extensions["sphinx-mathjax-offline"].parallel_read_safe = True

    app.connect("builder-inited", go_parallel)
    return {"parallel_read_safe": True}
