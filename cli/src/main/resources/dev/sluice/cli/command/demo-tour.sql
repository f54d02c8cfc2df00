-- 1. PostgreSQL has a shop with 1,000 customers and 200,000 orders. Connect to it.
--    Only the reference to the password is stored.
CREATE CONNECTION shop TYPE postgresql
  OPTIONS (host '127.0.0.1', port '${port}', user 'postgres', password secret('shop', 'password'));

-- 2. Its tables appear as a catalog.
CREATE FOREIGN CATALOG pg USING CONNECTION shop OPTIONS (database 'shop');
SHOW TABLES IN pg.public;

-- 3. A join and a sum over its tables are pushed down entirely. EXPLAIN ANALYZE runs a query and reports what it read.
--    Only those lines of each plan are shown here.
EXPLAIN ANALYZE
SELECT c.country, sum(o.total) FROM pg.public.orders o JOIN pg.public.customers c ON c.id = o.customer_id
GROUP BY c.country;

-- 4. Copy the customers from PostgreSQL to a Delta table in the default lakehouse.
CREATE SCHEMA main.sales;
CREATE TABLE main.sales.customers USING delta AS SELECT * FROM pg.public.customers;
SELECT * FROM main.sales.customers ORDER BY id LIMIT 3;

-- 5. Join the Delta table to the live orders in PostgreSQL.
CREATE TEMPORARY VIEW december_returns AS
  SELECT c.country, count(*) AS orders, sum(o.total) AS refunded
  FROM pg.public.orders o JOIN main.sales.customers c ON c.id = o.customer_id
  WHERE o.placed_on >= DATE '2025-12-01' AND o.status = 'returned'
  GROUP BY c.country;
SELECT * FROM december_returns ORDER BY refunded DESC;

-- 6. See the SQL that was sent to PostgreSQL, and how few of the 200,000 orders were fetched.
EXPLAIN ANALYZE SELECT * FROM december_returns;

-- 7. Dynamic filtering sends a join's keys to the database. Only the orders of these two customers are fetched.
EXPLAIN ANALYZE
SELECT c.name, sum(o.total) FROM pg.public.orders o JOIN main.sales.customers c ON c.id = o.customer_id
WHERE c.name IN ('Customer 7', 'Customer 900') GROUP BY c.name;

-- 8. Dynamic filters also prune Delta files. Archive the orders in 20 files, and look up the three that have a complaint.
CREATE TABLE main.sales.archive USING delta AS SELECT /*+ REPARTITION_BY_RANGE(20, id) */ * FROM pg.public.orders;
EXPLAIN ANALYZE
SELECT a.id, a.total, c.reason FROM main.sales.archive a JOIN pg.public.complaints c ON a.id = c.order_id;

-- 9. Joins and aggregates over Delta tables run in an embedded vectorized engine. This query is one NativeScan.
CREATE TEMPORARY VIEW monthly_sales AS
  SELECT month(placed_on) AS month, status, count(DISTINCT customer_id) AS buyers, sum(total) AS revenue
  FROM main.sales.archive GROUP BY ALL;
EXPLAIN ANALYZE SELECT * FROM monthly_sales;

-- 10. Time that query with the engine on and off. Each time is the shortest of three runs.
SELECT * FROM monthly_sales;
SET spark.sluice.native.enabled = false;
SELECT * FROM monthly_sales;
SET spark.sluice.native.enabled = true;

-- 11. Check the health of both Delta tables, from their logs alone. The archive's files are too small.
$ sluice health main.sales

-- 12. Maintain them. Only the table that needs it is rewritten.
$ sluice maintain main.sales

-- 13. Sync makes an exact Delta copy of the whole schema. It needs only SELECT: no cursor column, trigger or slot.
$ sluice sync pg.public main.shop

-- 14. Change PostgreSQL, and sync again. Checksums find the changes, so few of the 200,000 orders are fetched.
shop=# UPDATE orders SET status = 'returned' WHERE id IN (1500, 150000);
shop=# DELETE FROM orders WHERE id = 77;
shop=# ALTER TABLE customers ADD COLUMN tier text NOT NULL DEFAULT 'standard';
$ sluice sync pg.public main.shop

-- 15. Verify the copy row by row, with none of sync's state.
$ sluice diff pg.public main.shop

-- That is all; the server and the tables are now deleted. For your own databases: bin/sluice sql
