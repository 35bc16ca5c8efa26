"""What every page is built on: the table of settings, the address, markup, routing, access control and the server.

Every link and control changes the address. address.js posts the new address to `routing.respond`, which draws the
parts of the page that read a changed setting. Most pages and panels need the names below.
"""

from syntaxlens.dash_app.framework.address import Address, Changes
from syntaxlens.dash_app.framework.elements import Tag, as_json, component, link, markup, tag
from syntaxlens.dash_app.framework.page_request import Page, PageRequest, Part, Props, Size
