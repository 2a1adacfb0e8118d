"""The prose of a text that may be HTML or Markdown, or hold control characters."""

import html
import re

# Terminal sequences go whole, so that none of their letters is left in a word.
_CONTROLS = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|\x1b[\]PX^_][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]"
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
_NOT_PROSE = ", ".join(
    [
        "head, script, style, noscript, template, svg, iframe, button, select, pre",
        "nav, header, footer, aside, figure, figcaption, caption, sup.reference",
        "h1, h2, h3, h4, h5, h6, [hidden], [aria-hidden=true]",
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
    return _CONTROLS.sub("", text)


def prose(text: str) -> str:
    """Plain text comes back as it is. Markup gives paragraphs, less its headings."""
    text = without_controls(text)
    is_markdown = _MARKDOWN.search(text) and not text.lstrip().startswith("<")
    if is_markdown:
        # Most texts have no markup, so these libraries load only when they are needed.
        from markdown_it import MarkdownIt

        text = re.sub(r"\A---\n(?:\w+:.*\n)+---\n", "", text)  # Front matter.
        # Lines are kept apart, as many a plain text has a paragraph on each.
        renderer = MarkdownIt("commonmark", {"breaks": True})
        # Struck-out words are taken back, so they go with their marks.
        text = renderer.enable(["table", "strikethrough"]).render(text)
    if is_markdown or _HTML.search(text):
        return without_controls(_html_prose(text))  # Entities can spell them too.
    # Text that was scraped from a page often keeps its entities.
    return without_controls(_ENTITY.sub(lambda found: html.unescape(found[0]), text))


def _html_prose(source: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(" ".join(source.split()))
    for node in page.css(f"{_NOT_PROSE}, s, del")[::-1]:
        node.decompose()
    if (root := page.body) is None:
        return ""
    total = len(root.text())
    for node in root.css("[class], [id]")[::-1]:
        names = f"{node.attributes.get('class')} {node.id}".lower()
        # A wrapper around most of the page may be called "has-sidebar".
        if _FURNITURE.search(names) and 2 * len(node.text()) < total:
            node.decompose()
    parts = root.css("article") or root.css("main")
    main = max(parts, key=lambda node: len(node.text()), default=root)
    root = main if 3 * len(main.text()) > len(root.text()) else root
    for node in root.css("br"):
        node.replace_with("\n")
    for node in root.css(_BLOCKS):
        if node.mem_id != root.mem_id:
            node.insert_before("\n\n- " if node.tag == "li" else "\n\n")
            node.insert_after("\n\n")
    # A block quotation is someone else's words, and says so only by its layout.
    for node in root.css("blockquote"):
        if not re.search('["“‘]', said := " ".join(node.text().split())):
            node.replace_with(f"“{said}”")
    text = re.sub(r" *\n *", "\n", root.text())
    return re.sub(r"\n{3,}", "\n\n", re.sub(r"(?m)^-\n+", "- ", text)).strip()
