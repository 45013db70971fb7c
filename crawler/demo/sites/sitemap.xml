<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for article in articles %}<url><loc>{{ origin }}{{ article.path }}</loc><lastmod>{{ article.published.isoformat() }}</lastmod></url>
{% endfor %}</urlset>
