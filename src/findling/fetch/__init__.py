"""Getting bytes from the web, politely and safely.

Importing the package is cheap; `findling.fetch.fetcher` brings in aiohttp.
"""
