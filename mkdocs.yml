# The site's settings, for `scenegrid build` and `mkdocs build` alike.

# While the name is "scenegrid", the title in data/benchmark.toml is used.
site_name: scenegrid
# site_url: https://example.github.io/scenegrid/
# copyright: Ratings and text © 2027 Example Press
# extra_css: [extra.css]

# A Markdown file in this folder, such as about.md, joins the menu in every language.
docs_dir: pages

theme:
  name: material
  font: false # or else every page asks Google for its fonts

plugins: [scenegrid]

strict: true
validation:
  anchors: warn
