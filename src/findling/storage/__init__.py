"""How are segments written, read, merged and committed? docs/format.md has the layout."""
