-- The shop's own tables. The gate makes its own, in the schema `countersign`.
CREATE TABLE sessions (token_hash bytea PRIMARY KEY, person text NOT NULL, expires timestamptz NOT NULL);
CREATE TABLE orders (id text PRIMARY KEY, customer text NOT NULL, item text NOT NULL, total numeric(10, 2) NOT NULL);
CREATE TABLE refunds (idempotency_key text PRIMARY KEY, order_id text NOT NULL UNIQUE REFERENCES orders);

INSERT INTO orders VALUES
  ('A1', 'customer', 'Desk lamp', 140),
  ('A2', 'customer', 'Teapot', 35),
  ('B1', 'another-customer', 'Armchair', 900);
