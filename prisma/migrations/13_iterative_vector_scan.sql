-- Enables iterative index scans, so that a query can return more rows than hnsw.ef_search and deleted rows do not
-- shorten its result. The signature is unchanged, because replicas of the previous release call it during an upgrade.
CREATE OR REPLACE FUNCTION walk_registry_vectors(space text, indexed_type text, target vector, wanted integer, breadth integer)
RETURNS TABLE (item text, distance double precision)
LANGUAGE plpgsql SET enable_sort = off SET jit = off AS $$
BEGIN
    PERFORM set_config('hnsw.ef_search', breadth::text, true);
    -- pgvector 0.7 lacks this setting. The caller runs an exact scan whenever the result is too short.
    IF current_setting('hnsw.iterative_scan', true) IS NOT NULL THEN
        PERFORM set_config('hnsw.iterative_scan', 'relaxed_order', true);
    END IF;
    -- The planner uses a partial index only if the query has its predicate and its type as literals.
    RETURN QUERY EXECUTE format(
        'SELECT item, embedding::%1$s <#> $1::%1$s AS distance FROM registry_vectors WHERE space = %2$L ORDER BY distance LIMIT $2',
        indexed_type, space
    ) USING target, wanted;
END
$$;
