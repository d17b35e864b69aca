"""MkDocs hooks that give each linked source file a page of the site."""

import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[1]
LINK_TO_SOURCE = re.compile(r"\]\(\.\./([\w./-]+\.py)\)")


def on_files(files, config):
    """A link such as ../examples/catapult.py works in the repository. The site needs a page."""
    pages = files.documentation_pages()
    for name in sorted({n for page in pages for n in LINK_TO_SOURCE.findall(page.content_string)}):
        text = f"# {name}\n\n```python\n{(ROOT / name).read_text(encoding='utf-8')}```\n"
        hidden = InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, f"source/{name}.md", content=text, inclusion=hidden))


def on_page_markdown(markdown, **_):
    return LINK_TO_SOURCE.sub(r"](source/\1.md)", markdown)
