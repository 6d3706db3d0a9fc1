"""Running pdflatex on what we print."""

import shutil
import subprocess

import pytest

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def compiled_file(path):
    """What pdflatex prints for a whole document, which must compile."""
    options = ["-halt-on-error", "-no-shell-escape", "-interaction=nonstopmode"]
    result = subprocess.run(
        ["pdflatex", *options, path.name],
        cwd=path.parent,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=120,
    )
    assert result.returncode == 0, result.stdout[-2000:]
    return result.stdout


def compiled(folder, body, packages="amsmath,amssymb,booktabs"):
    """What pdflatex prints for a document that holds `body`, and has those packages alone."""
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}"
    path = folder / "t.tex"
    path.write_text(f"{preamble}\\begin{{document}}\n{body}\n\\end{{document}}")
    return compiled_file(path)


def looks(folder, bodies):
    """A picture of each body, as the bytes of a page that holds it alone."""
    page = r"\shipout\hbox{{\kern-.9in\lower.3in\hbox{{\vrule height.3in width0pt{{}}{}\vrule}}}}"
    size = r"\pdfpagewidth=2in \pdfpageheight=.6in \voffset=-1in "
    compiled(folder, size + "\n".join(map(page.format, bodies)))
    subprocess.run(["pdftoppm", "-gray", "-r", "150", "t.pdf", "page"], cwd=folder, check=True)
    return [path.read_bytes() for path in sorted(folder.glob("page-*.pgm"))]
