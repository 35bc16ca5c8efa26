CREATE CONSTRAINT syntaxlens_note IF NOT EXISTS FOR (n:SyntaxlensNote) REQUIRE n.feature IS UNIQUE;
CREATE CONSTRAINT syntaxlens_saved IF NOT EXISTS FOR (n:SyntaxlensSaved) REQUIRE n.name IS UNIQUE;
