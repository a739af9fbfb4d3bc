-- +goose Up

-- Reasons are listed in package fault, and grow with it.
ALTER TABLE items DROP CONSTRAINT items_reason_check;
