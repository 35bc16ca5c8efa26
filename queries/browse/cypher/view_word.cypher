// The features, of any source, that are known to fire on one word of one window.
MATCH (:Window {id: $window})<-[:IN_WINDOW]-()<-[:IN_SENTENCE]-(token {i: $i})<-[firing:FIRES_ON]-(feature)
WITH feature, firing ORDER BY firing.activation / feature.max_activation DESC, feature.id
RETURN feature.id AS feature, feature.reading AS reading, firing.activation AS activation
