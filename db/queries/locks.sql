-- Holds a named lock until the transaction ends.
-- name: Lock :exec
SELECT pg_advisory_xact_lock(hashtextextended(@name::text, 0));

-- Has the transaction's statements planned for their actual arguments, so
-- that the conditions which a search leaves out cost nothing.
-- name: PlanForArguments :exec
SELECT set_config('plan_cache_mode', 'force_custom_plan', true), set_config('jit', 'off', true);

-- Leaves the planner bitmap and table scans, which keep no order.
-- name: PlanToGather :exec
SELECT set_config('enable_indexscan', 'off', true), set_config('max_parallel_workers_per_gather', '0', true);

-- Has pages read off an index. Until a bulk import has been analyzed, the
-- planner would sort all the remaining rows for each page.
-- name: PlanInOrder :exec
SELECT set_config('enable_sort', 'off', true);
