"""What is there, what changed, and who does the work.

A *source* (folder, site, feed, list of feeds, file of records) is made of *items*: the files,
addresses or runs of rows that are read as one. An item yields documents, and skips for what could
not be read. The ledger records all three, and a document stays while any source holds it.

Each kind of source is a function of a `Run`. It compares what is there with the ledger, has
workers turn what changed into drafts, and commits the drafts together with the ledger's new rows.
"""
