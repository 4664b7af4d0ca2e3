site_name: pca-conformance
site_dir: build/manual
strict: true
theme: readthedocs
hooks: [docs/mkdocs_hooks.py]
exclude_docs: |
  *.py
  __pycache__
markdown_extensions: [tables, fenced_code]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [conformance, vectors, reference]
          options:
            docstring_style: numpy
            heading_level: 3
            show_root_heading: true
            show_source: false
validation:
  omitted_files: warn
  unrecognized_links: warn
nav:
  - index.md
  - Tutorials:
      - tutorials/maintainer.md
      - tutorials/choosing.md
      - tutorials/teacher.md
      - tutorials/vectors.md
  - How-to guides:
      - suite.md
      - candidates.md
      - discovery.md
      - tensors.md
      - features.md
      - adoption.md
      - protocol.md
      - audit.md
      - saved-results.md
      - analyze.md
      - vectors.md
  - Reference:
      - api.md
      - glossary.md
      - clauses.md
      - causes.md
      - budgets.md
      - reports.md
      - libraries.md
      - reference.md
      - vector-format.md
  - Results:
      - scoreboard.md
      - margins.md
      - speed.md
  - Background:
      - lessons/README.md
      - derivation.md
      - proofs.md
      - architecture.md
not_in_nav: |
  lessons/*.md
  scoreboard/*.md
