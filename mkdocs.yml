# What every language's build shares. Use `scenegrid build` or `scenegrid serve`: they generate the
# pages, and give each language a copy of this file with its own folders and theme language.
site_name: scenegrid
docs_dir: pages
use_directory_urls: false
strict: true

theme:
  name: material
  custom_dir: site_src/theme
  font: false

plugins: []
markdown_extensions: [attr_list, md_in_html]

# The menu is in our own header. A full nav would be worked out again for every page.
nav: [methodology.md]
not_in_nav: "*.md"
validation:
  anchors: warn

# Material's script is never loaded, and its source maps outweigh the pages.
exclude_docs: |
  /assets/javascripts/
  /assets/images/
  *.map
  palette.*.css
