-- CreateSchema
CREATE SCHEMA IF NOT EXISTS "public";

-- CreateTable
CREATE TABLE "change_feeds" (
    "name" TEXT NOT NULL,
    "head" BIGINT NOT NULL,

    CONSTRAINT "change_feeds_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "changes" (
    "feed" TEXT NOT NULL,
    "seq" BIGINT NOT NULL,
    "tags" TEXT[],

    CONSTRAINT "changes_pkey" PRIMARY KEY ("feed","seq")
);

-- CreateTable
CREATE TABLE "audit_entries" (
    "id" BIGSERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "actor_key_id" TEXT,
    "actor_user_id" TEXT,
    "address" TEXT,
    "request_id" TEXT,
    "action" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "detail" JSON,

    CONSTRAINT "audit_entries_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "compatibility" (
    "oldest_release" TEXT NOT NULL,

    CONSTRAINT "compatibility_pkey" PRIMARY KEY ("oldest_release")
);

-- CreateIndex
CREATE INDEX "audit_entries_at_idx" ON "audit_entries"("at");

-- CreateIndex
CREATE INDEX "audit_entries_target_id_idx" ON "audit_entries"("target", "id");

-- CreateIndex
CREATE INDEX "audit_entries_actor_key_id_id_idx" ON "audit_entries"("actor_key_id", "id");

CREATE EXTENSION IF NOT EXISTS vector;

INSERT INTO "change_feeds" ("name", "head") VALUES ('keys', 0), ('catalog', 0), ('registry', 0);
INSERT INTO "compatibility" ("oldest_release") VALUES ('0.1.0');
