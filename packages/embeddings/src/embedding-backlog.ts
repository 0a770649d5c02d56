import { createHash } from 'node:crypto';

export interface EmbeddingText {
  readonly hash: string;
  readonly passages: readonly string[];
}

export interface PendingDocument {
  readonly id: string;
  readonly text: EmbeddingText;
  /** The root key that added the document. `peek` alternates between root keys. */
  readonly rootId?: string | null;
}

export function createEmbeddingText(passages: readonly string[]): EmbeddingText {
  return { hash: createHash('sha256').update(JSON.stringify(passages)).digest('base64url'), passages };
}

/** The documents that have no vector yet, indexed by id and by text hash, so that equal texts are embedded once. */
export class EmbeddingBacklog {
  private readonly documentsById = new Map<string, PendingDocument>();
  private readonly entriesByHash = new Map<string, { text: EmbeddingText; ids: Set<string> }>();
  private readonly onTextRemoved: ((hash: string) => void) | undefined;

  /** `onTextRemoved` is called when the last pending document with that text hash is completed or deleted. */
  constructor(onTextRemoved?: (hash: string) => void) {
    this.onTextRemoved = onTextRemoved;
  }

  get size(): number {
    return this.documentsById.size;
  }

  /** Adds or replaces the document `id`. Returns true if no other pending document has the same text. */
  add(id: string, text: EmbeddingText, rootId?: string | null): boolean {
    this.delete(id);
    const entry = this.entriesByHash.getOrInsertComputed(text.hash, () => ({ text, ids: new Set() }));
    this.documentsById.set(id, { id, text: entry.text, rootId });
    return entry.ids.add(id).size === 1;
  }

  /** If `expectedHash` is given, a document whose text has another hash stays pending. */
  delete(id: string, expectedHash?: string): void {
    const hash = this.documentsById.get(id)?.text.hash;
    if (hash === undefined || hash !== (expectedHash ?? hash)) return;
    this.documentsById.delete(id);
    const { ids } = this.entriesByHash.get(hash)!;
    ids.delete(id);
    if (ids.size > 0) return;
    this.entriesByHash.delete(hash);
    this.onTextRemoved?.(hash);
  }

  getText(hash: string): EmbeddingText | undefined {
    return this.entriesByHash.get(hash)?.text;
  }

  listIds(hash: string): string[] {
    return [...(this.entriesByHash.get(hash)?.ids ?? [])];
  }

  /** Removes the documents whose text has `hash`, and returns their ids. */
  complete(hash: string): string[] {
    const ids = this.listIds(hash);
    for (const id of ids) this.delete(id);
    return ids;
  }

  /** Up to `limit` documents, round-robin by `rootId`, so that one root key's bulk upload does not delay the others. */
  peek(limit: number): PendingDocument[] {
    const rounds: PendingDocument[][] = [];
    const countsByRootId = new Map<PendingDocument['rootId'], number>();
    for (const document of this.documentsById.values()) {
      const count = countsByRootId.get(document.rootId) ?? 0;
      if (count >= limit) continue;
      countsByRootId.set(document.rootId, count + 1);
      (rounds[count] ??= []).push(document);
    }
    return rounds.flat().slice(0, limit);
  }
}
