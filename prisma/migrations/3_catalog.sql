-- CreateTable
CREATE TABLE "catalog_servers" (
    "id" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "source" TEXT NOT NULL,
    "position" INTEGER NOT NULL DEFAULT 0,
    "settings_json" TEXT NOT NULL,
    "connection" TEXT NOT NULL,
    "switched_off" BOOLEAN NOT NULL DEFAULT false,
    "settings_revision" TEXT NOT NULL,
    "tools_revision" TEXT NOT NULL,
    "info_revision" TEXT NOT NULL,
    "status" TEXT NOT NULL DEFAULT 'unknown',
    "last_error" TEXT,
    "checked_at" TIMESTAMPTZ(3),
    "failures" INTEGER NOT NULL DEFAULT 0,
    "wants_caller" BOOLEAN NOT NULL DEFAULT false,
    "list_hash" TEXT,
    "tool_count" INTEGER NOT NULL DEFAULT 0,
    "tool_order_json" TEXT NOT NULL DEFAULT '[]',
    "upstream_info_json" TEXT NOT NULL DEFAULT '{}',
    "refresh_asked" INTEGER NOT NULL DEFAULT 1,
    "refresh_served" INTEGER NOT NULL DEFAULT 0,
    "refresh_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "lease_id" TEXT,
    "lease_until" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "updated_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "catalog_servers_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "catalog_tools" (
    "id" TEXT NOT NULL,
    "server_id" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "definition_json" TEXT NOT NULL,
    "pending" BOOLEAN NOT NULL DEFAULT false,
    "approved_json" TEXT,
    "added_at" TIMESTAMPTZ(3),

    CONSTRAINT "catalog_tools_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "catalog_tool_info" (
    "tool_id" TEXT NOT NULL,
    "server_id" TEXT NOT NULL,
    "info_json" TEXT NOT NULL,

    CONSTRAINT "catalog_tool_info_pkey" PRIMARY KEY ("tool_id")
);

-- CreateTable
CREATE TABLE "catalog_tool_changes" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "server_id" TEXT NOT NULL,
    "tool_id" TEXT NOT NULL,
    "name_json" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "hash" TEXT,
    "diff_json" TEXT NOT NULL,

    CONSTRAINT "catalog_tool_changes_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "catalog_vectors" (
    "model" TEXT NOT NULL,
    "text_hash" TEXT NOT NULL,
    "embedding" vector,
    "claimed_until" TIMESTAMPTZ(3) NOT NULL,
    "used_at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "catalog_vectors_pkey" PRIMARY KEY ("model","text_hash")
);

-- CreateTable
CREATE TABLE "catalog_searches" (
    "id" UUID NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "key_id" TEXT NOT NULL,
    "key_alias" TEXT,
    "query" TEXT NOT NULL,
    "hits_json" TEXT NOT NULL,
    "took_ms" REAL NOT NULL,
    "tokens_saved" INTEGER NOT NULL,
    "called" TEXT,
    "called_rank" INTEGER,
    "outcome" TEXT,

    CONSTRAINT "catalog_searches_pkey" PRIMARY KEY ("key_id","at","id")
);

-- CreateTable
CREATE TABLE "catalog_search_settings" (
    "id" INTEGER NOT NULL,
    "learning" BOOLEAN NOT NULL DEFAULT true,
    "synonyms_json" TEXT NOT NULL DEFAULT '[]',
    "reset_at" TIMESTAMPTZ(3),

    CONSTRAINT "catalog_search_settings_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "catalog_tool_usage" (
    "tool_id" TEXT NOT NULL,
    "day" DATE NOT NULL,
    "calls" INTEGER NOT NULL,
    "answered" INTEGER NOT NULL,
    "succeeded" INTEGER NOT NULL,
    "total_ms" DOUBLE PRECISION NOT NULL,
    "sampled" INTEGER NOT NULL,
    "sampled_ok" INTEGER NOT NULL,
    "sampled_ms" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "catalog_tool_usage_pkey" PRIMARY KEY ("tool_id","day")
);

-- CreateTable
CREATE TABLE "catalog_tool_sequels" (
    "tool_id" TEXT NOT NULL,
    "next" TEXT NOT NULL,
    "key_id" TEXT NOT NULL,
    "count" INTEGER NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "catalog_tool_sequels_pkey" PRIMARY KEY ("tool_id","next","key_id")
);

-- CreateIndex
CREATE INDEX "catalog_tools_server_id_idx" ON "catalog_tools"("server_id");

-- CreateIndex
CREATE INDEX "catalog_tool_info_server_id_idx" ON "catalog_tool_info"("server_id");

-- CreateIndex
CREATE INDEX "catalog_tool_changes_server_id_id_idx" ON "catalog_tool_changes"("server_id", "id");

-- CreateIndex
CREATE INDEX "catalog_tool_changes_tool_id_id_idx" ON "catalog_tool_changes"("tool_id", "id");

-- CreateIndex
CREATE INDEX "catalog_tool_changes_at_idx" ON "catalog_tool_changes"("at");

-- CreateIndex
CREATE INDEX "catalog_searches_at_idx" ON "catalog_searches"("at");

-- AddForeignKey
ALTER TABLE "catalog_tools" ADD CONSTRAINT "catalog_tools_server_id_fkey" FOREIGN KEY ("server_id") REFERENCES "catalog_servers"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "catalog_tool_info" ADD CONSTRAINT "catalog_tool_info_server_id_fkey" FOREIGN KEY ("server_id") REFERENCES "catalog_servers"("id") ON DELETE CASCADE ON UPDATE CASCADE;
