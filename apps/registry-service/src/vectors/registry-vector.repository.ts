import { createHash } from 'node:crypto';
import type { Database } from '@toolgate/database';
import { encodeVector, type StoredVector } from '@toolgate/embeddings';
import type { Neighbor } from '@toolgate/search';

interface ItemVector extends StoredVector {
  item: string;
}

export interface VectorQuery {
  vector: Float32Array;
  limit: number;
  /** Items whose similarity is returned even if they are not among the nearest. */
  extraIds: readonly string[];
}

export interface VectorQueryResult {
  /** Nearest first. */
  nearest: Neighbor[];
  extra: Neighbor[];
}

/** pgvector's HNSW limits for `vector` and `halfvec`. Vectors with more dimensions have no index. */
const MAX_VECTOR_DIMENSIONS = 2_000;
const MAX_HALFVEC_DIMENSIONS = 4_000;

const QUERY_VECTOR = '$2::vector';
const SELECT_DISTANCES = `SELECT item, embedding <#> ${QUERY_VECTOR} AS distance FROM registry_vectors WHERE space = $1`;
const NEAREST_FIRST = 'ORDER BY distance, item LIMIT $3::integer';

function getIndexedType(dimensions: number): string {
  return `${dimensions <= MAX_VECTOR_DIMENSIONS ? 'vector' : 'halfvec'}(${dimensions})`;
}

/** The vectors of agents or skills for one model. They have unit length, so inner product equals cosine similarity. */
export class RegistryVectorRepository {
  /** Only letters, digits and `_`. It is inlined in SQL, because a partial index requires a literal predicate. */
  private readonly space: string;
  private hasIndex = false;

  constructor(
    private readonly database: Database,
    private readonly kind: 'agents' | 'skills',
    private readonly model: string,
  ) {
    this.space = `${kind}_${createHash('sha256').update(model).digest('hex').slice(0, 16)}`;
  }

  listTextHashes(items: string[]): Promise<{ item: string; hash: string }[]> {
    return this.database.$queryRaw`
      SELECT item, text_hash AS hash FROM registry_vectors WHERE space = ${this.space} AND item = ANY(${items}::text[])`;
  }

  async save(vectors: ItemVector[]): Promise<void> {
    if (!vectors[0]) return;
    await this.ensureIndex(vectors[0].vector.length);
    await this.database.$executeRaw`
      INSERT INTO registry_vectors (space, model, item, text_hash, embedding)
      SELECT ${this.space}, ${this.model}, item, hash, embedding::vector
      FROM unnest(
        ${vectors.map(({ item }) => item)}::text[],
        ${vectors.map(({ hash }) => hash)}::text[],
        ${vectors.map(({ vector }) => encodeVector(vector))}::text[]
      ) AS input (item, hash, embedding)
      ORDER BY item
      ON CONFLICT (space, item) DO UPDATE SET text_hash = excluded.text_hash, embedding = excluded.embedding
      WHERE registry_vectors.text_hash <> excluded.text_hash`;
  }

  async delete(items: string[]): Promise<void> {
    await this.database
      .$executeRaw`DELETE FROM registry_vectors WHERE space = ${this.space} AND item = ANY(${items}::text[])`;
  }

  async deleteOtherModels(): Promise<void> {
    const others = await this.database.$queryRaw<{ space: string }[]>`
      SELECT DISTINCT space FROM registry_vectors WHERE space ~ ${`^${this.kind}_[0-9a-f]+$`} AND space <> ${this.space}`;
    for (const { space } of others) {
      await this.database.$executeRawUnsafe(`DROP INDEX IF EXISTS hnsw_${space}`);
      await this.database.registryVector.deleteMany({ where: { space } });
    }
  }

  /** Exact search over all items. */
  scanAll(query: VectorQuery): Promise<VectorQueryResult> {
    return this.queryNearest(query, `${SELECT_DISTANCES} ${NEAREST_FIRST}`);
  }

  /** Exact search over `items`. */
  scanItems(query: VectorQuery, items: readonly string[]): Promise<VectorQueryResult> {
    // The subquery prevents the planner from estimating the selectivity of each array element.
    return this.queryNearest(
      query,
      `${SELECT_DISTANCES} AND item = ANY((SELECT $5::text[])::text[]) ${NEAREST_FIRST}`,
      items,
    );
  }

  /** Approximate search over all items. The SQL function sets the planner options without a transaction. */
  async searchHnsw(query: VectorQuery, efSearch: number): Promise<VectorQueryResult> {
    await this.ensureIndex(query.vector.length);
    const sql = `SELECT * FROM walk_registry_vectors($1, $5, ${QUERY_VECTOR}, $3::integer, $6::integer)`;
    return this.queryNearest(query, sql, getIndexedType(query.vector.length), efSearch);
  }

  /** Uses one statement to save a round trip. `extraParameters` start at `$5`. */
  private async queryNearest(
    query: VectorQuery,
    nearestSql: string,
    ...extraParameters: unknown[]
  ): Promise<VectorQueryResult> {
    const rows = await this.database.$queryRawUnsafe<{ item: string; distance: number; is_nearest: boolean }[]>(
      `SELECT *, true AS is_nearest FROM (${nearestSql}) AS nearest
      UNION ALL SELECT *, false FROM (${SELECT_DISTANCES} AND item = ANY($4::text[])) AS others`,
      this.space,
      encodeVector(query.vector),
      query.limit,
      query.extraIds,
      ...extraParameters,
    );
    const result: VectorQueryResult = { nearest: [], extra: [] };
    for (const { item, distance, is_nearest } of rows) {
      result[is_nearest ? 'nearest' : 'extra'].push({ id: item, similarity: -distance });
    }
    result.nearest.sort((a, b) => b.similarity - a.similarity);
    return result;
  }

  private async ensureIndex(dimensions: number): Promise<void> {
    if (this.hasIndex || dimensions > MAX_HALFVEC_DIMENSIONS) return;
    const operators = dimensions <= MAX_VECTOR_DIMENSIONS ? 'vector_ip_ops' : 'halfvec_ip_ops';
    await this.database.$executeRawUnsafe(`
      CREATE INDEX IF NOT EXISTS hnsw_${this.space} ON registry_vectors
      USING hnsw ((embedding::${getIndexedType(dimensions)}) ${operators}) WHERE space = '${this.space}'`);
    this.hasIndex = true;
  }
}
