// End the user's query that carries this ticket.
SHOW TRANSACTIONS YIELD transactionId AS running, metaData
WHERE metaData.syntaxlens = $ticket
TERMINATE TRANSACTIONS running YIELD message
RETURN message
