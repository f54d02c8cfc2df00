CREATE CONNECTION shop TYPE postgresql
  OPTIONS (host '127.0.0.1', port '${port}', user 'reader', password secret('shop', 'password')) COMMENT 'With a secret';
CREATE CONNECTION Literal TYPE postgresql OPTIONS (host '127.0.0.1', port '${port}', user 'reader', password 'fixture-password');
CREATE FOREIGN CATALOG pg USING CONNECTION shop OPTIONS (database 'shop') COMMENT 'The shop';
CREATE FOREIGN CATALOG pg_literal USING CONNECTION Literal OPTIONS (database 'shop');
CREATE CATALOG Sales MANAGED LOCATION '${root}/sales' COMMENT 'A lakehouse';

CREATE TABLE notes AS SELECT 'in main' AS note;
CREATE TABLE spark_catalog.default.unregistered AS SELECT 'in the warehouse' AS note;

CREATE SCHEMA Sales.dbo COMMENT 'Sales data' WITH DBPROPERTIES ('team' = 'finance');
USE Sales.dbo;
CREATE TABLE Orders (id INT, customer INT, total DECIMAL(9, 2), year INT) PARTITIONED BY (year) COMMENT 'All orders'
  TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true', 'delta.checkpointInterval' = '2');
INSERT INTO Orders SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 1, 10.5, 2025), (2, 2, 20, 2025), (3, 1, 30, 2026), (4, 2, 40, 2026);
DELETE FROM Orders WHERE id IN (SELECT max(id) FROM pg.public.customers);
UPDATE Orders SET total = 45 WHERE id = 4;

CREATE TABLE with_password USING jdbc COMMENT 'Has credentials'
  OPTIONS (url 'jdbc:postgresql://127.0.0.1:${port}/shop', user 'reader', password 'fixture-password', dbtable 'public.customers');
CREATE TABLE without_password USING jdbc
  OPTIONS (url 'jdbc:postgresql://127.0.0.1:${port}/shop', user 'guest', dbtable 'public.customers');

CREATE VIEW Totals (customer COMMENT 'The name', amount) COMMENT 'By customer' TBLPROPERTIES ('refresh' = 'daily') AS
  SELECT name, sum(total) FROM Orders o JOIN pg.public.customers WITH ('fetchSize' = '10') c ON o.customer = c.id GROUP BY name;
SET TIME ZONE 'Asia/Tokyo';
USE main.default;
CREATE VIEW Sales.dbo.in_tokyo WITH SCHEMA EVOLUTION AS SELECT note, string(timestamp_seconds(0)) AS epoch FROM notes;

-- Each of the ten files spans nearly all keys, so these joins prune nothing.
CREATE TABLE scattered AS SELECT id % 2 * 100 + id DIV 2 AS k FROM range(0, 20, 1, 10);
CREATE TEMP VIEW picks AS SELECT id + 50 AS k FROM range(2);
SELECT count(*) FROM scattered JOIN picks USING (k);
SELECT count(*) FROM scattered JOIN picks USING (k);
SELECT count(*) FROM scattered JOIN picks USING (k);
SELECT count(*) FROM scattered JOIN picks USING (k);
SELECT count(*) FROM scattered JOIN picks USING (k);
