// Take windows from a source, and delete those that no other source has.
UNWIND $ids AS id
MATCH (window:Window {id: id})<-[link:HAS_WINDOW]-(source) WHERE source.name = $source
DELETE link
WITH window WHERE NOT EXISTS { (window)<-[:HAS_WINDOW]-() }
CALL (window) {
  MATCH (window)<-[:IN_WINDOW]-(sentence:Sentence)<-[:IN_SENTENCE]-(token:Token)
  DETACH DELETE token, sentence
}
DETACH DELETE window
