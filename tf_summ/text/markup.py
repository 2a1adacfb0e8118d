"""The prose of a text that may be HTML or Markdown, or hold control characters."""

import html
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

_CONTROL = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)
# Terminal sequences go whole, so that none of their letters is left in a word.
_CONTROLS = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|\x1b[\]PX^_][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
    rf"|{_CONTROL.pattern}"
)
_HTML = re.compile(
    r"<!doctype html|</(?:html|body|div|p|li|h[1-6]|article|a|b|i|em|strong|span)>"
    r"|<(?:p|br ?/?)>",
    re.IGNORECASE,
)
_MARKDOWN = re.compile(
    r"^#{1,6} \S|^```|^(?:={3,}|> [^\n]*)$|\]\([^\s()]{1,2000}\)"
    r"|(?<![\w*])\*\*\w[^*\n]{0,200}\*\*|(?<!\S)([*_`])\w[^*_`\n]{0,100}\1(?![\w*])",
    re.MULTILINE,
)
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-fA-F]{1,6}|[A-Za-z]{2,8});")
_FOOTNOTES = re.compile(r"(?<=[.,;:!?\"”])(?:\[(?:\d{1,3}|[a-z]|citation needed)\])+")
# Struck-out words are taken back, so they are no text either.
_NOT_TEXT = "head, script, style, noscript, template, svg, iframe, video, audio, "
_NOT_TEXT += "button, select, s, del"
_NOT_PROSE = ", ".join(
    [
        "pre, nav, footer, aside, figure, figcaption, caption, sup.reference",
        "h1, h2, h3, h4, h5, h6, [hidden], [aria-hidden=true]",
        "[style*='display:none'], [style*='display: none']",
    ]
)
# Words in the class or id of an element that is a page's furniture.
_FURNITURE = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|byline|caption|comments?|consent|cookies?|menu|nav"
    r"|newsletter|promo|related|share|sidebar|social|subscribe)(?![a-z])"
)
_BLOCKS = "p, div, ul, ol, li, blockquote, section, article, tr, td, th, dd, dt, hr"


def without_controls(text: str) -> str:
    """Tabs and line ends stay."""
    return _CONTROLS.sub("", text) if _CONTROL.search(text) else text


def prose(text: str) -> str:
    """Plain text comes back as it is. Markup gives paragraphs, less its headings."""
    text = without_controls(text)
    # Looking for one character is ten times as fast as looking for any markup.
    if not any(character in text for character in "#`=<>]*_&"):
        return text
    is_markdown = _MARKDOWN.search(text) and not text.lstrip().startswith("<")
    if is_markdown:
        # Most texts have no markup, so these libraries load only when they are needed.
        from markdown_it import MarkdownIt

        text = re.sub(r"\A---\n(?:\w+:.*\n)+---\n", "", text)  # Front matter.
        # Lines are kept apart, as many a plain text has a paragraph on each.
        renderer = MarkdownIt("commonmark", {"breaks": True})
        # An indented paragraph is more often prose than code.
        text = renderer.enable(["table", "strikethrough"]).disable("code").render(text)
    if is_markdown or _HTML.search(text):
        text = _html_text(text, prose_only=True) or _html_text(text, prose_only=False)
    else:  # Text that was scraped from a page often keeps its entities.
        text = _ENTITY.sub(lambda found: html.unescape(found[0]), text)
    # Entities can spell control characters too.
    return _FOOTNOTES.sub("", without_controls(text))


def _html_text(source: str, prose_only: bool) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(" ".join(source.split()))
    for node in page.css(f"{_NOT_TEXT}, {_NOT_PROSE}" if prose_only else _NOT_TEXT)[
        ::-1
    ]:
        node.decompose()
    if (root := page.body) is None:
        return ""
    if prose_only:
        root = _article(root)
    for node in root.css("br"):
        node.replace_with("\n")
    for node in root.css("sup"):
        if re.fullmatch(r"-?\d+", node.text()):  # Or 10⁹ would read as 109.
            node.insert_before("^")
    for node in root.css(_BLOCKS):
        if node.mem_id != root.mem_id:
            node.insert_before("\n\n- " if node.tag == "li" else "\n\n")
            node.insert_after("\n\n")
    # A block quotation is someone else's words, and says so only by its layout.
    for node in root.css("blockquote:not(blockquote *)"):
        said = " ".join(node.text().split())
        if not said.startswith(('"', "“", "‘")):
            node.replace_with("“{}”".format(re.sub('["“”]', "'", said)))
    text = re.sub(r" *\n *", "\n", root.text())
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^-\n+", "- ", text)).strip()


def _article(body: LexborNode) -> LexborNode:
    """Removes the page's furniture, and finds the element that holds its article."""
    total = len(body.text())
    for node in body.css(":is(div, p, ul, section, header):is([class], [id])")[::-1]:
        names = f"{node.attributes.get('class')} {node.id}".lower()
        # A wrapper around the article may be called "has-sidebar".
        if _FURNITURE.search(names) and 2 * len(node.text()) < total:
            node.decompose()
    parts = body.css("article") or body.css("main")
    main = max(parts, key=lambda node: len(node.text()), default=body)
    return main if 4 * len(main.text()) > len(body.text()) else body
