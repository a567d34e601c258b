import html
import re


def value_in(page, name):
    """What a browser would send back for the page's input of this name."""
    tag = re.search(rf'<input[^>]* name="{name}"[^>]*>', page)[0]
    return html.unescape("".join(re.findall(r' value="([^"]*)"', tag)))
