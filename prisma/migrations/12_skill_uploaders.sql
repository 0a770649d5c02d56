ALTER TABLE "skills" ADD COLUMN "by_admin" BOOLEAN NOT NULL DEFAULT false, ADD COLUMN "root_id" TEXT;
ALTER TABLE "skill_versions" ADD COLUMN "root_id" TEXT;
CREATE INDEX "skills_root_id_idx" ON "skills"("root_id");
CREATE INDEX "skill_versions_root_id_idx" ON "skill_versions"("root_id");

UPDATE skills SET by_admin = true
WHERE owner IS NULL OR owner = 'key:master_key' OR owner IN (SELECT 'user:' || id FROM users WHERE role = 'proxy_admin');

-- A non-admin's skill gives up the plain name to the oldest admin skill of that name.
UPDATE skills SET handle = '_' || right(id, 12) || '/' || name
WHERE NOT by_admin AND handle = name AND name IN (SELECT name FROM skills WHERE by_admin);
UPDATE skills SET handle = name
WHERE position IN (SELECT min(position) FROM skills WHERE by_admin GROUP BY name)
  AND name NOT IN (SELECT handle FROM skills);
