ALTER TABLE "keys" ADD COLUMN "lineage" TEXT;

-- A key made by a key without a user has that key as its parent. One that a user made for themselves has the keyring
-- of the credential that made it, so its root is their sign-in identity or else the oldest key with that keyring.
WITH oldest AS (
    SELECT DISTINCT ON ("keyring") "keyring", "id" FROM "keys" ORDER BY "keyring", "created_at", "id"
), creators AS (
    SELECT "keys"."id",
        CASE WHEN "keyring" = 'signed-in' THEN 'signed_in' ELSE 'key' END AS kind,
        CASE WHEN "keyring" = 'signed-in' THEN encode(sha256(convert_to('signed in as ' || "user_id", 'UTF8')), 'hex')
            ELSE coalesce("parent_id", oldest."id") END AS creator_id
    FROM "keys" JOIN oldest USING ("keyring") LEFT JOIN "users" ON "users"."id" = "user_id"
    WHERE "delegation" IS NULL AND "users"."role" IS DISTINCT FROM 'proxy_admin'
)
UPDATE "keys" SET "lineage" = json_build_object(
    'rootId', creator_id,
    'sources', json_build_array(
        json_build_object('kind', kind, 'id', creator_id, 'limits', '[]'::json, 'exemptFields', '[]'::json)))::text
FROM creators WHERE creators."id" = "keys"."id" AND creator_id <> "keys"."id";
