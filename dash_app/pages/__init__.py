"""One module for each page. They appear in the menu in this order."""

from syntaxlens.dash_app.pages import compare, explore, find, grammar, notes, patterns, predict, query

PAGES = [explore.PAGE, find.PAGE, grammar.PAGE, patterns.PAGE, compare.PAGE, predict.PAGE, query.PAGE, notes.PAGE]
