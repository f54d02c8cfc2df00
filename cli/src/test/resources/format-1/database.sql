CREATE ROLE reader LOGIN PASSWORD 'fixture-password';
CREATE ROLE guest LOGIN;
CREATE TABLE customers (id int PRIMARY KEY, name text);
INSERT INTO customers VALUES (1, 'Ana'), (2, 'Zoë');
GRANT ALL ON customers TO reader, guest;
