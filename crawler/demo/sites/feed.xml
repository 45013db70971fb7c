<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><channel>
<title>{{ site.name }}</title><link>{{ origin }}/</link><description>Latest stories</description>
{% for article in articles %}<item><title>{{ article.title }}</title><link>{{ origin }}{{ article.path }}</link>
  <pubDate>{{ article.published.strftime("%a, %d %b %Y %H:%M:%S %z") }}</pubDate>
  {% for name in article.authors %}<dc:creator>{{ name }}</dc:creator>{% endfor %}</item>
{% endfor %}</channel></rss>
