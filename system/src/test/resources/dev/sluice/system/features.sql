CREATE CONNECTION IF NOT EXISTS inline_password TYPE postgresql OPTIONS
(host '127.0.0.1', password '${password}');

SELECT concat('federated=', count(*), '/', sum(total))
FROM pg.public.orders o JOIN my.shop.customers c ON o.customer = c.id WHERE country = 'PT';
EXPLAIN ANALYZE SELECT status, count(*) FROM pg.public.orders GROUP BY status;

CREATE SCHEMA ${schema};
CREATE TABLE ${schema}.orders USING delta AS SELECT * FROM pg.public.orders
WITH ('numPartitions' 20, 'partitionColumn' 'id', 'lowerBound' 1, 'upperBound' 20001);

SET spark.sluice.native.enabled = false;
EXPLAIN ANALYZE SELECT /*+ BROADCAST(p) */ sum(total) FROM ${schema}.orders JOIN my.shop.selected_ids p USING (id);
EXPLAIN ANALYZE SELECT /*+ MERGE(p) */ sum(total) FROM ${schema}.orders JOIN my.shop.selected_ids p USING (id);
SELECT /*+ MERGE(p) */ concat('pruned=', count(*), '/', sum(total)) FROM ${schema}.orders JOIN my.shop.selected_ids p USING (id);
RESET spark.sluice.native.enabled;
EXPLAIN ANALYZE SELECT sum(total) FROM ${schema}.orders JOIN my.shop.selected_ids USING (id);
SELECT concat('native=', count(*), '/', sum(total)) FROM ${schema}.orders JOIN my.shop.selected_ids USING (id);
EXPLAIN ANALYZE SELECT total FROM pg.public.orders JOIN VALUES (5), (7000), (19000) k(id) USING (id);

MERGE INTO ${schema}.orders t USING pg.public.changes s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
DESCRIBE HISTORY ${schema}.orders LIMIT 1;
DELETE FROM ${schema}.orders WHERE id IN (SELECT id FROM my.shop.selected_ids);

EXEC sys.sp_get_table_health_metrics '${schema}.orders';
CALL sys.maintain('${schema}.orders');
CALL sys.maintain('${schema}.orders');
SELECT concat('final=', count(*), '/', sum(total)) FROM ${schema}.orders;
