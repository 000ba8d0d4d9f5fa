CREATE TABLE members (id INTEGER PRIMARY KEY, name TEXT NOT NULL, town TEXT);
INSERT INTO members VALUES (1, 'Ada', 'Ely'), (2, 'Bo', NULL), (3, 'Cy', 'ely');

CREATE TABLE staged (ref BIGINT, name TEXT, town TEXT, run INTEGER);
INSERT INTO staged VALUES (1, 'Ada', 'Ely', 1), (2, 'Bo', NULL, 1), (3, 'Cy', 'ely', 2);

CREATE TABLE loans (id INTEGER, member INTEGER, fee DECIMAL(6, 2), due DATE, run INTEGER);
INSERT INTO loans VALUES (1, 1, 1.50, '2024-03-01', 1), (2, 1, 100.00, '2024-03-02', 1), (3, NULL, NULL, NULL, 2);

CREATE TABLE loads (run INTEGER, target TEXT, loaded INTEGER);
INSERT INTO loads VALUES (1, 'loans', 1), (1, 'loans', 1), (2, 'loans', 1), (3, 'loans', 0), (1, 'fines', 4);

CREATE TABLE fines (id INTEGER, run INTEGER);
