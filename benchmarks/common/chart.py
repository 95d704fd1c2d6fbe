"""Draws the kernels' times over those of their CUDA C++ as an SVG bar chart."""

import math
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from common.row import Data, number, ratios

COLOURS = {"kjit": "#1a6fc4", "numba-cuda": "#e08a1e"}
WIDTH, LEFT, RIGHT, TOP = 760, 130, 690, 76
BAR, LINE = 10, 27
# The axis is logarithmic, between these powers of two. A longer bar is cut, and keeps its number.
LEAST, MOST = -3, 5


def _position(ratio: float) -> float:
    power = min(max(math.log2(ratio), LEAST), MOST)
    return round(LEFT + (power - LEAST) / (MOST - LEAST) * (RIGHT - LEFT), 1)


def _add(parent: Element, tag: str, text: str | None = None, **attributes: Any) -> None:
    names = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    SubElement(parent, tag, names).text = text


def _add_bar(svg: Element, y: int, ratio: float, colour: str) -> None:
    start, end = sorted([_position(1), _position(ratio)])
    _add(svg, "rect", x=start, y=y, width=f"{max(end - start, 1):.1f}", height=BAR, fill=colour)
    x, anchor = (start - 4, "end") if 2 ** (LEAST + 0.5) < ratio < 1 else (end + 4, "start")
    _add(svg, "text", number(ratio), x=f"{x:.1f}", y=y + BAR - 1, text_anchor=anchor, font_size=10)


def draw(groups: Mapping[str, Mapping[str, Data]]) -> str:
    """`groups` has, under each heading, the seconds of each kernel's contenders."""
    height = TOP + LINE * sum(len(times) + 1 for times in groups.values())
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {height}")
    svg.attrib |= {"width": str(WIDTH), "font-family": "sans-serif", "font-size": "12"}
    _add(svg, "rect", width=WIDTH, height=height, fill="white")
    title = "Kernel time over that of its twin or expert in CUDA C++; left is faster"
    _add(svg, "text", title, x=10, y=24, font_size=15)
    for index, (contender, colour) in enumerate(COLOURS.items()):
        _add(svg, "rect", x=10 + 60 * index, y=36, width=BAR, height=BAR, fill=colour)
        _add(svg, "text", contender, x=25 + 60 * index, y=45)
    for power in range(LEAST, MOST + 1):
        x, colour = _position(2**power), "#ddd" if power else "#333"
        _add(svg, "line", x1=x, x2=x, y1=TOP - 6, y2=height - 4, stroke=colour)
        label = f"1/{2**-power}" if power < 0 else str(2**power)
        _add(svg, "text", label, x=x, y=TOP - 11, text_anchor="middle")

    y = TOP
    for heading, times in groups.items():
        _add(svg, "text", heading, x=10, y=y + 16, font_weight="bold")
        y += LINE
        for name in times:
            _add(svg, "text", name, x=LEFT - 10, y=y + 14, text_anchor="end")
            for index, (contender, colour) in enumerate(COLOURS.items()):
                if ratio := ratios(times, contender, "twin").get(name):
                    _add_bar(svg, y + index * (BAR + 1), ratio, colour)
            y += LINE
    indent(svg)
    return tostring(svg, "unicode") + "\n"
