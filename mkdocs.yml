site_name: splitwood
site_description: Decision trees that people can read, defend and deploy
strict: true
validation:
  omitted_files: warn
  anchors: warn
theme:
  name: material
  font: false
  features: [navigation.sections, content.code.copy]
markdown_extensions: [tables, pymdownx.superfences, {toc: {permalink: true}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            # The estimators' parameters are documented from their options at import.
            force_inspection: true
            docstring_style: numpy
            docstring_options: {warnings: false}
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - index.md
  - First tree:
      - getting-started.md
      - fitting.md
      - decisions.md
      - targets.md
      - scorecards.md
      - uplift.md
      - partitions.md
  - Validate:
      - cross-validation.md
      - evaluation.md
  - Edit:
      - editor.md
      - steering.md
  - Defend:
      - review.md
      - policy.md
      - report.md
      - labels.md
      - plots.md
  - Deploy:
      - scoring.md
      - export.md
      - export-formats.md
  - Monitor:
      - monitoring.md
  - Methods:
      - defaults.md
      - methods.md
      - c45.md
      - c50.md
  - Coming from:
      - sas.md
      - examples.md
      - coming-from-r.md
  - Reference:
      - what-works.md
      - files.md
      - api.md
      - model-file.md
      - benchmarks.md
      - architecture.md
