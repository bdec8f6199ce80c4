"""Programs that the web suites start: the sites to crawl, the rival crawlers, a rival server."""
