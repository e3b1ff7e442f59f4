# The course and the manual as one static site: mkdocs build -f tutorials/book.yml
site_name: minicrf
docs_dir: ../docs
site_dir: ../build/book
hooks: [book.py]
strict: true  # a broken link fails the build
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}
use_directory_urls: false  # so that it can be read from a disk too
extra_css: [book.css]

theme:
  name: material
  font: false  # nothing is fetched from another site
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - tables
  - toc: {permalink: true}
  - pymdownx.arithmatex: {generic: true, tex_inline_wrap: ["", ""], tex_block_wrap: ["", ""]}
  - pymdownx.superfences

nav:
  - Home: README.md
  - The course:  # book.py adds the lessons
      - Syllabus: tutorials/README.md
      - tutorials/notation.md
  - Tagging your talk: [docs/tagging.md, docs/formats.md, docs/speech.md, docs/acts.md, docs/report.md, docs/own-labels.md, docs/codebooks.md, docs/model-card.md, docs/limits.md]
  - Training: [docs/training.md, docs/corpora.md, docs/transformer.md, docs/evaluation.md, docs/recipe.md, docs/meetings.md, docs/reproduction.md]
  - Programming: [docs/python.md, docs/crf.md, docs/architecture.md, docs/performance.md, docs/gpu.md, CONTRIBUTING.md]
