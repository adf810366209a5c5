// A search for a term should find its definition before the functions that are named after it.
Scorer.score = ([page, , anchor, , score]) => score + (page.endsWith("glossary") && anchor ? 100 : 0);
