"""A hierarchy as text: indented, in brackets, or for Graphviz."""

from ..records.schema import Record
from .hierarchy import Hierarchy, read_hierarchy

_ESCAPES = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def indented(record: Record) -> str:
    """The id, then a line for each node, as tree(1) draws folders."""
    tree = read_hierarchy(record)
    children = tree.children()
    lines = [record["id"].translate(_ESCAPES)]
    pending = [(0, "", "")]
    while pending:
        node, branch, indent = pending.pop()
        lines.append(branch + _label(tree, node))
        for child in reversed(children[node]):
            last = child == children[node][-1]
            fork, below = ("└── ", "    ") if last else ("├── ", "│   ")
            pending.append((child, indent + fork, indent + below))
    return "\n".join(lines) + "\n"


def bracketed(record: Record) -> str:
    """The id, a tab, and the words in the notation that APTED reads: {background{12{7}}{3}}."""
    tree = read_hierarchy(record)
    inside = [""] * len(tree.parent)
    for node in range(len(inside) - 1, 0, -1):
        inside[tree.parent[node]] = (
            f"{{{tree.word[node]}{inside[node]}}}" + inside[tree.parent[node]]
        )
    return f"{record['id'].translate(_ESCAPES)}\t{{background{inside[0]}}}\n"


def graphviz(record: Record) -> str:
    """One digraph. Objects are shaded and holes are not."""
    tree = read_hierarchy(record)
    title = record["id"].translate(_ESCAPES)
    title = title.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    lines = ["digraph {", f'  label="{title}"; labelloc=t; ordering=out; node [shape=box];']
    for node, above in enumerate(tree.parent):
        style = "" if tree.hole[node] else ", style=filled"
        lines.append(f'  n{node} [label="{_label(tree, node)}"{style}];')
        if node:
            lines.append(f"  n{above} -> n{node};")
    return "\n".join(lines) + "\n}\n"


NOTATIONS = {"indented": indented, "bracket": bracketed, "dot": graphviz}


def _label(tree: Hierarchy, node: int) -> str:
    if not node:
        return "background"
    kind = "hole" if tree.hole[node] else "object"
    return f"{kind}, word {tree.word[node]}, {tree.area[node]:,} px"
