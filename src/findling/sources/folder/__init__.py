"""Folders and single files as sources.

`rules` says what is left out, `walk` lists what is there, `survey` compares that with the ledger,
`reading` is what a worker does with the changed files, and `updating` keeps the workers busy.
"""
