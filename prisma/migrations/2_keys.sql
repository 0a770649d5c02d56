-- CreateTable
CREATE TABLE "keys" (
    "id" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "alias" TEXT,
    "user_id" TEXT,
    "acts_as_user" BOOLEAN NOT NULL,
    "keyring" TEXT NOT NULL,
    "team_id" TEXT,
    "expires" TIMESTAMPTZ(3),
    "blocked" BOOLEAN NOT NULL,
    "allowed_routes" TEXT[],
    "access" TEXT NOT NULL,
    "metadata" TEXT NOT NULL,
    "model_settings" TEXT NOT NULL,
    "previous_token" TEXT,
    "previous_expires" TIMESTAMPTZ(3),
    "root_id" TEXT,
    "parent_id" TEXT,
    "delegation" TEXT,
    "created_by" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "keys_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "key_totals" (
    "id" INTEGER NOT NULL,
    "keys" INTEGER NOT NULL,

    CONSTRAINT "key_totals_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "teams" (
    "id" TEXT NOT NULL,
    "alias" TEXT,
    "blocked" BOOLEAN NOT NULL,
    "access" TEXT NOT NULL,
    "metadata" TEXT NOT NULL,
    "model_settings" TEXT NOT NULL,
    "member_permissions" TEXT[],
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "teams_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "users" (
    "id" TEXT NOT NULL,
    "email" TEXT,
    "email_key" TEXT,
    "alias" TEXT,
    "role" TEXT NOT NULL,
    "blocked" BOOLEAN NOT NULL,
    "claims_at" TIMESTAMPTZ(3),
    "metadata" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "users_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "memberships" (
    "team_id" TEXT NOT NULL,
    "user_id" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "claimed" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "memberships_pkey" PRIMARY KEY ("team_id","user_id")
);

-- CreateTable
CREATE TABLE "connections" (
    "user_id" TEXT NOT NULL,
    "keyring" TEXT NOT NULL,
    "server_id" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,
    "revision" TEXT NOT NULL,
    "leased_until" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "connections_pkey" PRIMARY KEY ("user_id","keyring","server_id")
);

-- CreateTable
CREATE TABLE "registered_clients" (
    "id" TEXT NOT NULL,
    "sealed" TEXT NOT NULL,

    CONSTRAINT "registered_clients_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "imported_records" (
    "kind" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "blocked" BOOLEAN NOT NULL,

    CONSTRAINT "imported_records_pkey" PRIMARY KEY ("kind","id")
);

-- CreateTable
CREATE TABLE "calls" (
    "at" TIMESTAMPTZ(3) NOT NULL,
    "id" TEXT NOT NULL,
    "request_id" TEXT NOT NULL,
    "token" TEXT NOT NULL,
    "user_id" TEXT,
    "team_id" TEXT,
    "address" TEXT NOT NULL,
    "server_id" TEXT,
    "tool" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "code" TEXT,
    "duration_ms" DOUBLE PRECISION NOT NULL,
    "arguments" TEXT,
    "result" TEXT,

    CONSTRAINT "calls_pkey" PRIMARY KEY ("at","id")
);

-- CreateTable
CREATE TABLE "call_tallies" (
    "minute" TIMESTAMPTZ(3) NOT NULL,
    "server_id" TEXT NOT NULL,
    "tool" TEXT NOT NULL,
    "outcome" TEXT NOT NULL,
    "calls" INTEGER NOT NULL,
    "total_ms" DOUBLE PRECISION NOT NULL,
    "max_ms" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "call_tallies_pkey" PRIMARY KEY ("minute","server_id","tool","outcome")
);

-- CreateTable
CREATE TABLE "rate_counters" (
    "key" TEXT NOT NULL,
    "points" INTEGER NOT NULL,
    "expire" BIGINT,

    CONSTRAINT "rate_counters_pkey" PRIMARY KEY ("key")
);

-- CreateTable
CREATE TABLE "parallel_slots" (
    "holder" TEXT NOT NULL,
    "leases" JSONB NOT NULL,

    CONSTRAINT "parallel_slots_pkey" PRIMARY KEY ("holder")
);

-- CreateIndex
CREATE UNIQUE INDEX "keys_token_key" ON "keys"("token");

-- CreateIndex
CREATE UNIQUE INDEX "keys_alias_key" ON "keys"("alias");

-- CreateIndex
CREATE UNIQUE INDEX "keys_previous_token_key" ON "keys"("previous_token");

-- CreateIndex
CREATE INDEX "keys_created_at_id_idx" ON "keys"("created_at", "id");

-- CreateIndex
CREATE INDEX "keys_updated_at_id_idx" ON "keys"("updated_at", "id");

-- CreateIndex
CREATE INDEX "keys_expires_id_idx" ON "keys"("expires", "id");

-- CreateIndex
CREATE INDEX "keys_team_id_created_at_id_idx" ON "keys"("team_id", "created_at", "id");

-- CreateIndex
CREATE INDEX "keys_user_id_created_at_id_idx" ON "keys"("user_id", "created_at", "id");

-- CreateIndex
CREATE INDEX "keys_root_id_expires_idx" ON "keys"("root_id", "expires");

-- CreateIndex
CREATE INDEX "keys_parent_id_idx" ON "keys"("parent_id");

-- CreateIndex
CREATE INDEX "users_email_key_idx" ON "users"("email_key");

-- CreateIndex
CREATE INDEX "users_created_at_id_idx" ON "users"("created_at", "id");

-- CreateIndex
CREATE INDEX "memberships_user_id_idx" ON "memberships"("user_id");

-- CreateIndex
CREATE INDEX "calls_token_at_idx" ON "calls"("token", "at");

-- AddForeignKey
ALTER TABLE "keys" ADD CONSTRAINT "keys_team_id_fkey" FOREIGN KEY ("team_id") REFERENCES "teams"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "keys" ADD CONSTRAINT "keys_parent_id_fkey" FOREIGN KEY ("parent_id") REFERENCES "keys"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_team_id_fkey" FOREIGN KEY ("team_id") REFERENCES "teams"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "memberships" ADD CONSTRAINT "memberships_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "connections" ADD CONSTRAINT "connections_user_id_fkey" FOREIGN KEY ("user_id") REFERENCES "users"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- Failures are what people look for, and are too few to slow the inserts. Prisma cannot express a partial index.
CREATE INDEX "calls_not_ok_idx" ON "calls"("at", "id") WHERE "outcome" <> 'ok';
