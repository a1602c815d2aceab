site_name: CoCoGen
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - Guides:
      - schema.md
      - contestants.md
      - verdicts.md
      - hosted.md
      - models.md
      - ci.md
      - paper.md
      - reports.md
      - calls.md
      - fresh.md
      - text2kg.md
      - methods.md
      - extending.md
      - python.md
  - Reference:
      - reference/commands.md
      - reference/options.md
      - reference/tasks.md
      - prompts.md
      - formats.md
      - metrics.md
      - experiments.md
      - data.md
      - glossary.md
  - measurements.md
  - architecture.md
