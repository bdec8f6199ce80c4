"""What every kernel builds on: machine types, growable buffers and string tables."""
