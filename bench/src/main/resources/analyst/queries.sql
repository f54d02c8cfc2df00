-- month-total
SELECT date_trunc('month', created_at) AS month, sum(amount) FROM orders GROUP BY 1 ORDER BY 1;
-- daily-count
SELECT to_date(created_at) AS day, count(*) FROM orders GROUP BY 1 ORDER BY 1;
-- year-status
SELECT year(created_at) AS year, status, count(*), avg(amount) FROM orders GROUP BY 1, 2;
-- local-week
SELECT date_trunc('week', shipped_at) AS week, count(*) FROM orders GROUP BY 1;
-- hour-of-day
SELECT dayofweek(created_at) AS day, hour(created_at) AS hour, count(*) FROM orders GROUP BY 1, 2;
-- dst-day
SELECT count(*), sum(amount) FROM orders WHERE to_date(created_at) = DATE '2024-11-03';
-- other-zone
SELECT hour(convert_timezone('Asia/Tokyo', created_at)) AS hour, count(*) FROM orders GROUP BY 1;
-- format-month
SELECT date_format(due_date, 'yyyy-MM') AS month, sum(quantity) FROM orders GROUP BY 1 ORDER BY 1;
-- day-name
SELECT date_format(created_at, 'EEEE') AS day, count(*) FROM orders GROUP BY 1;
-- delivery-hours
SELECT status, avg(timestampdiff(HOUR, created_at, delivered_at)) FROM orders GROUP BY status;
-- late-delivery
SELECT count(*) FROM orders WHERE delivered_at > created_at + INTERVAL 7 DAYS;
-- days-to-due
SELECT datediff(due_date, created_at) AS days, count(*) FROM orders GROUP BY 1;
-- cohort-months
SELECT floor(months_between(DATE '2026-01-01', signup_date)) AS months, count(*) FROM customers GROUP BY 1;
-- json-channel
SELECT get_json_object(payload, '$.channel') AS channel, count(*), sum(amount) FROM orders GROUP BY 1;
-- variant-path
SELECT parse_json(payload):geo.c::string AS country, count(*) FROM orders GROUP BY 1;
-- json-filter
SELECT count(*) FROM orders WHERE get_json_object(payload, '$.geo.c') = 'DE' AND quantity > 5;
-- json-number
SELECT sum(CAST(get_json_object(payload, '$.items') AS INT)) FROM orders;
-- from-json
SELECT from_json(payload, 'channel STRING').channel AS channel, count(*) FROM orders GROUP BY 1;
-- weighted-sum
SELECT status, sum(score * weight) FROM orders GROUP BY status;
-- double-filter
SELECT count(*) FROM orders WHERE score * 1.19 > 100;
-- weighted-mean
SELECT quantity, sum(score * weight) / sum(weight), avg(score / weight) FROM orders GROUP BY quantity;
-- histogram
SELECT floor(score / 10) AS bucket, count(*) FROM orders GROUP BY 1 ORDER BY 1;
-- geometric-mean
SELECT status, exp(avg(ln(weight))) FROM orders GROUP BY status;
-- cast-range
SELECT count(*) FROM orders WHERE CAST(code AS INT) > 900;
-- implicit-cast
SELECT id, amount FROM orders WHERE code = 42;
-- cast-decimal
SELECT country, sum(try_cast(balance AS DECIMAL(12, 2))) FROM customers GROUP BY country;
-- rlike
SELECT count(*) FROM customers WHERE last_name RLIKE '^A.*ER$';
-- regexp-extract
SELECT regexp_extract(email, '@(.+)$', 1) AS domain, count(*) FROM customers GROUP BY 1;
-- regexp-replace
SELECT regexp_replace(city, '[^A-Za-z]', '') AS city, count(*) FROM customers GROUP BY 1;
-- split-part
SELECT split_part(email, '@', 2) AS domain, count(*) AS n FROM customers GROUP BY 1 ORDER BY n DESC, domain LIMIT 10;
-- concat-ws
SELECT concat_ws('/', country, city) AS location, count(*) FROM customers GROUP BY 1;
-- group-lower
SELECT lower(city) AS city, count(*), min(signup_date) FROM customers GROUP BY 1;
-- join-lower
SELECT region, count(*) FROM customers c JOIN cities t ON lower(c.city) = lower(t.name) GROUP BY region;
-- join-initcap
SELECT initcap(city) AS city, sum(amount) FROM orders o JOIN customers c ON customer_id = c.id
WHERE due_date >= DATE '2025-07-01' GROUP BY 1;
-- median
SELECT status, median(amount) FROM orders GROUP BY status;
-- percentiles
SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY score), percentile_cont(0.99) WITHIN GROUP (ORDER BY score) FROM orders;
-- quartiles
SELECT status, percentile(quantity, array(0.25, 0.75)), mode(quantity, true) FROM orders GROUP BY status;
-- string-agg
SELECT country, string_agg(DISTINCT city, ', ') WITHIN GROUP (ORDER BY city) FROM customers GROUP BY country;
-- max-by
SELECT status, max_by(code, created_at) FROM orders GROUP BY status;
-- any-value
SELECT city, any_value(country), count(*) FROM customers GROUP BY city;
-- corr
SELECT status, corr(score, weight), stddev(score) FROM orders GROUP BY status;
-- regression
SELECT regr_slope(amount, quantity), regr_r2(amount, quantity), count_if(amount > 500) FROM orders;
-- array-contains
SELECT status, count(*) FROM orders WHERE array_contains(tags, 'gift') GROUP BY status;
-- array-size
SELECT size(tags) AS tag_count, count(*) FROM orders GROUP BY 1;
-- explode
SELECT tag, count(*) FROM orders LATERAL VIEW explode(tags) AS tag GROUP BY tag;
-- email-lookup
SELECT id, city FROM customers WHERE lower(email) = 'baker.70001@mail1.example';
-- first-login
SELECT login FROM customers ORDER BY login LIMIT 1;
