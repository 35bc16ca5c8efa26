// Take from some features all that the analyses gave them. A property that is retired stays in this list, because
// sources that an older version analysed still have it.
UNWIND $indexes AS index
MATCH (feature:Feature {id: $source + '/' + index})
REMOVE feature.pattern, feature.reading, feature.support, feature.surprise,
       feature.main_pos, feature.main_dep, feature.peak_links, feature.pos_tags, feature.pos_shares,
       feature.map_pos, feature.map_supervised, feature.map_structure, feature.map_decoder,
       feature.rules, feature.word_rules, feature.ngram_rules,
       feature.kind, feature.syntax_score, feature.estimated_f1, feature.measured_f1, feature.prose,
       feature.construction, feature.inside, feature.outside, feature.rates_text
WITH feature
MATCH (feature)-[old:HAS_PATTERN]->()
DELETE old
