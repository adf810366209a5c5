title: Bags, concepts and unlabelled examples
author: the milpaper developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, build, .venv, .pytest_cache, "**.ipynb_checkpoints"]
execute:
  execute_notebooks: force  # a cache would keep old numbers after a change to the package
  timeout: 600
  allow_errors: false
  stderr_output: error
parse:
  myst_enable_extensions: [colon_fence, dollarmath]
bibtex_bibfiles: [book/references.bib]
sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx.ext.viewcode, sphinx-mathjax-offline]
  local_extensions: {parallel_chapters: scripts}
  recursive_update: true
  config:
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    bibtex_reference_style: author_year
    autodoc_typehints: none
    napoleon_use_ivar: true
    myst_heading_anchors: 2
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [explorer.js]
    html_theme_options:
      navbar_persistent: []  # without this, the menu does not open on a phone
