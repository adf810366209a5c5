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
  myst_enable_extensions: [dollarmath, html_image]
sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx.ext.napoleon, sphinx.ext.viewcode, sphinx-mathjax-offline, sphinx_reredirects]
  local_extensions: {parallel_chapters: scripts, plain_pages: scripts, github_links: scripts}
  recursive_update: true
  config:
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
    copybutton_selector: "div:not(.output) > div.highlight pre"
    autodoc_typehints: none
    napoleon_use_ivar: true
    strip_signature_backslash: true
    autodoc_default_options:
      members: true
      inherited-members: ClassifierMixin, TransformerMixin, BaseEstimator, _MetadataRequester, _SetOutputMixin
      exclude-members: set_score_request, set_fit_request, CHOSEN_ON_ALL, add_note, with_traceback
    myst_heading_anchors: 3
    myst_heading_slug_func: plain_pages.jupyter_slug
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_search_scorer: scripts/search_scorer.js
    html_theme_options:
      navbar_persistent: []  # without this, the menu does not open on a phone
    redirects:  # from the addresses of earlier editions
      book/notation: glossary.html
      book/map: index.html
      book/dissimilarity/protocol: table.html
      book/dissimilarity/related: direction.html
      book/dissimilarity/discussion: winners.html
      book/dissimilarity/one-class: winners.html
      book/mixture/rare: synthetic.html
      book/mixture/choices: benchmarks.html
      book/mixture/unlabelled: lopu.html
      book/beyond/unlabelled: ../mixture/lopu.html
      book/beyond/mechanism: ../dissimilarity/winners.html
      book/beyond/imbalance: ../dissimilarity/winners.html
      book/beyond/identifiability: alpha.html
      book/beyond/birdsong: alpha.html
      book/beyond/real-alpha: alpha.html
      book/beyond/meeting: rarity.html
      book/beyond/weights: ranking.html
      book/beyond/rivals: ranking.html
      book/beyond/recommended: witness.html
      book/beyond/probabilities: ../use/probabilities.html
      book/beyond/instances: ../use/probabilities.html
      book/use/formats: commands.html
