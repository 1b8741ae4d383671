"""Picking stored rows, and setting them as the manual's tables."""


def where(rows, **wanted):
    return [row for row in rows if all(row.get(k) == v for k, v in wanted.items())]


def distinct(rows, key):
    return list(dict.fromkeys(row[key] for row in rows))


def span(rows, figure, *, scale=100, digits=1):
    """The lowest and highest percentage."""
    rows = [row for row in rows if figure in row]
    if not rows:
        return ""
    values = [scale * row[figure] for row in rows]
    ends = dict.fromkeys(f"{end:.{digits}f}" for end in (min(values), max(values)))
    return "–".join(ends)


def sizes(rows):
    counts = sorted(distinct(rows, "n_datasets"))
    return "–".join(dict.fromkeys(f"{n:,}" for n in (counts[0], counts[-1])))


def table(title, headings, lines):
    """A reStructuredText table."""
    quoted = (", ".join(f'"{cell}"' for cell in line) for line in [headings, *lines])
    head = [f".. csv-table:: {title}", "   :header-rows: 1", ""]
    return "\n".join([*head, *(f"   {line}" for line in quoted)])


def by_method(title, headings, rows, cells):
    """A table with a line for each method; `cells` makes it from the method's rows."""
    lines = [
        [f"``{method}``", *cells(where(rows, method=method))]
        for method in distinct(rows, "method")
    ]
    return table(title, ["Method", *headings], lines)
