"""The USPTO's bulk files: applications, proceedings and images. See docs/uspto.md."""
