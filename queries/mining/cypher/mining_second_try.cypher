// Only if the first try found any are they looked for in all contexts.
WITH feature, least, slots, atoms, CASE WHEN size(found) > 0 THEN slots[0].hits ELSE [] END AS tried
