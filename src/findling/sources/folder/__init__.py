"""Folders and single files as sources.

`rules` says what is left out, `walk` lists what is there, and `survey` compares that with the
ledger's `stamps`. `updating` hands the changed files to workers as `jobs`, and `reading` is what a
worker does with them, helped by `members` and `mailboxes` where a file is a container. `recording`
enters the outcome in the ledger.
"""
