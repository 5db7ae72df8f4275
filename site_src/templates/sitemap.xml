<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for page in pages %}
{% for language in wordings %}
  <url><loc>{{ edition.url }}{{ language.code }}/{{ page.file }}</loc>{% if grid.recalibrated %}<lastmod>{{ grid.recalibrated|timestamp }}</lastmod>{% endif %}</url>
{% endfor %}
{% endfor %}
</urlset>
