"""The Markdown files that workflows read, add to and never rewrite."""
