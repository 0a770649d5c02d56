import { Injectable } from '@nestjs/common';
import { Database } from '@toolgate/database';
import { encodeVector, type StoredVector } from '@toolgate/embeddings';

const CLAIM_SECONDS = 30;

/** pgvector's binary form: a 4-byte header, then big-endian floats. It loads much faster than the text form. */
function decodeVector(base64: string): Float32Array {
  return new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64').subarray(4).swap32()).buffer);
}

@Injectable()
export class ToolVectorRepository {
  constructor(private readonly database: Database) {}

  async load(model: string, hashes: string[]): Promise<StoredVector[]> {
    const rows = await this.database.$queryRaw<{ hash: string; bytes: string }[]>`
      SELECT text_hash AS hash, encode(vector_send(embedding), 'base64') AS bytes FROM catalog_vectors
      WHERE model = ${model} AND text_hash = ANY(${hashes}::text[]) AND embedding IS NOT NULL`;
    return rows.map(({ hash, bytes }) => ({ hash, vector: decodeVector(bytes) }));
  }

  /** Returns the texts that this replica may embed: those that no other has embedded or is embedding. */
  async claim(model: string, hashes: string[]): Promise<Set<string>> {
    const rows = await this.database.$queryRaw<{ hash: string }[]>`
      INSERT INTO catalog_vectors AS stored (model, text_hash, claimed_until)
      SELECT ${model}, hash, now() + make_interval(secs => ${CLAIM_SECONDS}::float8)
      FROM unnest(${hashes}::text[]) AS hash ORDER BY hash
      ON CONFLICT (model, text_hash) DO UPDATE SET claimed_until = excluded.claimed_until
      WHERE stored.embedding IS NULL AND stored.claimed_until < now()
      RETURNING text_hash AS hash`;
    return new Set(rows.map(({ hash }) => hash));
  }

  async save(model: string, vectors: StoredVector[]): Promise<void> {
    const hashes = vectors.map(({ hash }) => hash);
    const texts = vectors.map(({ vector }) => encodeVector(vector));
    await this.database.$executeRaw`
      INSERT INTO catalog_vectors (model, text_hash, embedding, claimed_until)
      SELECT ${model}, hash, text::vector, now() FROM unnest(${hashes}::text[], ${texts}::text[]) AS added(hash, text)
      ORDER BY hash
      ON CONFLICT (model, text_hash) DO UPDATE SET embedding = excluded.embedding`;
  }

  async markUsed(model: string, hashes: string[]): Promise<void> {
    await this.database.$executeRaw`
      UPDATE catalog_vectors SET used_at = now()
      WHERE model = ${model} AND text_hash = ANY(${hashes}::text[]) AND used_at < now() - interval '7 days'`;
  }

  async deleteUnusedSince(time: Date): Promise<void> {
    await this.database.toolVector.deleteMany({ where: { usedAt: { lt: time } } });
  }
}
