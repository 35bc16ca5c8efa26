"""One module for each page. They appear in the menu in this order."""

from syntaxlens.dash_app.pages import explore

PAGES = [explore.PAGE]
