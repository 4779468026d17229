title: Learning from disagreement
author: The sts-nb contributors
copyright: "2026"
only_build_toc_files: true

# `sts-nb book` executes the notebooks with papermill before this runs.
execute:
  execute_notebooks: "off"
  stderr_output: remove

# With a GitHub address here, or in STS_NB_REPOSITORY, each chapter gets a button to open it in Colab.
repository:
  url: ""
  branch: main

bibtex_bibfiles:
  - book/references.bib

parse:
  myst_enable_extensions: [deflist, dollarmath, substitution]

html:
  use_multitoc_numbering: true

sphinx:
  extra_extensions:
    - sphinx-mathjax-offline
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_click
    - sts_nb.publish.glossary
    - sts_nb.publish.theme
  config:
    autodoc_member_order: bysource
    python_maximum_signature_line_length: 90
    default_role: code # Docstrings put names in single backticks.
    napoleon_attr_annotations: false
    napoleon_use_ivar: true
    nitpick_ignore_regex: [["py:.*", ".*"]] # Other libraries' types, whose docs are on the network.
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_search_scorer: book/_static/search-order.js
    myst_heading_anchors: 3
    smartquotes: false # They would turn --labels into a dash, and alter users' text.
    nb_merge_streams: true
    nb_render_markdown_format: myst
    html_theme_options:
      # Without this the theme has two search boxes, and its phone menu is dead.
      navbar_persistent: []
