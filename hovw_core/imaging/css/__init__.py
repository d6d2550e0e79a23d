"""The styles of an SVG, worked out as a browser does, since resvg knows only a little CSS."""
