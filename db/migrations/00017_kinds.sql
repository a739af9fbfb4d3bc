-- +goose Up

-- The kinds of crawler are listed in api/openapi.yaml, and grow with it.
ALTER TABLE crawlers DROP CONSTRAINT crawlers_kind_check;
ALTER TABLE plans ALTER COLUMN kind TYPE text;
DROP TYPE plan_kind;
