CREATE VIRTUAL TABLE f USING fts4(x);INSERT INTO f VALUES('lilies of the field');SELECT snippet(f),offsets(f) FROM f WHERE f MATCH '"the field"';
