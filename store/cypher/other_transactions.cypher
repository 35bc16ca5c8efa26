// Count the transactions, apart from this one, that stopping the server would end.
SHOW TRANSACTIONS YIELD database, status
WHERE database = 'neo4j' AND NOT status STARTS WITH 'Terminated'
RETURN count(*) - 1 AS others
