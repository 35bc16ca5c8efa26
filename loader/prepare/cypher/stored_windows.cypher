// For each id, whether the graph has that window.
RETURN [id IN $ids | EXISTS { (:Window {id: id}) }] AS stored
