CREATE VIRTUAL TABLE f USING fts5(x,tokenize=porter);INSERT INTO f VALUES('lilies of the field');SELECT highlight(f,0,'[',']') FROM f('lil* OR NEAR(the field)') ORDER BY rank;
