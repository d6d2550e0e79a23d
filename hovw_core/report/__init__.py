"""Hits as something to hand over: an HTML file, or a PNG contact sheet."""

DEFAULT_TITLE = "Trademark similarity report"
RISKS = ("high", "medium", "low")
REPORT_FORMATS = ("html", "png")
