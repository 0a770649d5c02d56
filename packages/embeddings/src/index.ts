export { BackgroundIndexer, type StoredVector, type VectorStore } from './background-indexer.ts';
export { Embedder } from './embedder.ts';
export { createEmbeddingText, EmbeddingBacklog, type EmbeddingText } from './embedding-backlog.ts';
export { openEmbedder } from './open-embedder.ts';
export { encodeVector } from './vectors.ts';
