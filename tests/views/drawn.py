"""Reads back what a view drew."""

from html.parser import HTMLParser
from urllib.parse import unquote
from xml.etree import ElementTree

from matplotlib.text import Text

HOSTILE_NAMES = ["<script>alert(1)</script>", "$x_1$", "a'b\"c&d%41#", "$\\frac{$"]


class Html(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.svgs = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        if tag == "img":
            self.svgs.append(unquote(dict(attributes)["src"].partition(",")[2]))

    def handle_data(self, data):
        self.texts.append(data)


def svg_texts(svg):
    return [text.text or "" for text in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def still_texts(subject):
    """The texts in the picture that ends a cell."""
    return [text for svg in Html(subject._repr_html_()).svgs for text in svg_texts(svg)]


def figure_texts(figure):
    return [text.get_text() for text in figure.findobj(Text)]
