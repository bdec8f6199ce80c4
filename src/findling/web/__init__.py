"""The search page and the JSON API. `server.serve` runs them; `page.render_page` saves results."""
