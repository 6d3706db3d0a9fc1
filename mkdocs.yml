site_name: exactstat
site_description: Exact statistics, with every digit right
strict: true
validation: {anchors: warn}
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
extra_css: [site.css]
markdown_extensions:
  - tables
  # A star inside a word, as in align*, stays a star.
  - pymdownx.betterem: {smart_enable: all}
  - pymdownx.highlight
  - pymdownx.superfences
  # Mathematics becomes MathML at build time, so a page loads no script for it.
  - "l2m4m:LaTeX2MathMLExtension"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            # A docstring gives a type in words, and its overloads give it to an editor.
            docstring_options: {warnings: false}
            show_overloads: false
            inherited_members: true
            show_attribute_values: false
            show_labels: false
            show_bases: false
            show_if_no_docstring: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            heading_level: 3
            merge_init_into_class: true
            filters: # what one package offers another, and users should not rely on
              - "!^_"
              - "!^(bounds_to|node|of|rational_within|shaped)$"
nav:
  - Start: index.md
  - numbers.md
  - command.md
  - families.md
  - Orders and survival: [kinv.md, orders.md, survival.md, survival-method.md, dirichlet.md]
  - Mixtures and waiting times: [mnb.md, laws.md, waiting.md, fits.md, distances.md]
  - Formulas: [formulas.md, errata.md, evaluate.md, closed.md, identities.md, derivatives.md, latex.md]
  - Checking other software: [verifier.md, targets.md, diagnosis.md, test-files.md, audit.md]
  - Look-up: [limits.md, speed.md, api.md, architecture.md]
  - Proofs: [proofs.md, proofs-series.md, proofs-kinv.md, proofs-orders.md, proofs-mnb.md, proofs-fits.md, proofs-distances.md, credible.md]
