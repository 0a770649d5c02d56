-- The team of an existing row is unknown. Such a row keeps the empty scope, which no caller has.
ALTER TABLE "catalog_searches"
    ADD COLUMN "scope" TEXT NOT NULL DEFAULT '',
    ADD COLUMN "root_id" TEXT NOT NULL DEFAULT '';

CREATE INDEX "catalog_searches_lessons_idx" ON "catalog_searches"("scope", "root_id", "at") WHERE "outcome" = 'ok';

ALTER TABLE "catalog_tool_usage"
    DROP CONSTRAINT "catalog_tool_usage_pkey",
    ADD COLUMN "scope" TEXT NOT NULL DEFAULT '',
    ADD CONSTRAINT "catalog_tool_usage_pkey" PRIMARY KEY ("tool_id", "day", "scope");

ALTER TABLE "catalog_tool_sequels"
    DROP CONSTRAINT "catalog_tool_sequels_pkey",
    ADD COLUMN "scope" TEXT NOT NULL DEFAULT '',
    ADD CONSTRAINT "catalog_tool_sequels_pkey" PRIMARY KEY ("tool_id", "next", "key_id", "scope");
