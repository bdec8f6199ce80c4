"""One module for each part of the site. They ask the library and fill in templates."""
