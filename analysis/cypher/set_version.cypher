// Record which version of the analyses made a source's findings.
MATCH (source:Source {name: $source})
SET source.analysis_version = $version
