UNWIND $ids AS id
MATCH (window:Window {id: id})
RETURN id, window.text AS text
