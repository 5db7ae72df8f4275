<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for address in addresses %}
  <url><loc>{{ config.site_url }}{{ address }}</loc>{% if grid.recalibrated %}<lastmod>{{ grid.recalibrated|timestamp }}</lastmod>{% endif %}</url>
{% endfor %}
</urlset>
