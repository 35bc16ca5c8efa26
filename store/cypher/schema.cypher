CREATE CONSTRAINT syntaxlens_format IF NOT EXISTS FOR (n:Syntaxlens) REQUIRE n.format IS UNIQUE;
CREATE CONSTRAINT syntaxlens_source IF NOT EXISTS FOR (n:Source) REQUIRE n.name IS UNIQUE;
CREATE CONSTRAINT syntaxlens_feature IF NOT EXISTS FOR (n:Feature) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT syntaxlens_window IF NOT EXISTS FOR (n:Window) REQUIRE n.id IS UNIQUE;
CREATE CONSTRAINT syntaxlens_pattern IF NOT EXISTS FOR (n:Pattern) REQUIRE (n.text, n.kind) IS UNIQUE;
CREATE INDEX syntaxlens_feature_source IF NOT EXISTS FOR (n:Feature) ON (n.source);
CREATE INDEX syntaxlens_lemma IF NOT EXISTS FOR (n:Token) ON (n.lemma);
