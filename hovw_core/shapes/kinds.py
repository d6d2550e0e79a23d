"""What a mark's parts may be. Apart from `parts`, so that reading a signature needs no OpenCV."""

KINDS = ("whole", "silhouette", "inside", "group", "colour", "initial")
MAX_PARTS = 8
