import { parseConfig, Settings } from '@toolgate/config';
import { openEmbedder, type Embedder } from '@toolgate/embeddings';
import { createLogger } from '@toolgate/telemetry';
import {
  getPassages,
  SearchIndex,
  type SearchDocument,
  type SearchIndexOptions,
  type SearchRequest,
} from '../src/index.ts';

/** A document from `server-tool` and a description. */
export function createTool(id: string, description: string, overrides: Partial<SearchDocument> = {}): SearchDocument {
  const [group, ...name] = id.split('-');
  return { id, group, groupName: group, name: name.join('-'), aliases: [id], description, ...overrides };
}

export function buildIndex(documents: SearchDocument[], options?: SearchIndexOptions<SearchDocument>) {
  const index = new SearchIndex<SearchDocument>(options);
  for (const document of documents) index.set(document, document);
  return index;
}

export function openModel(model: string) {
  const settings = new Settings('config.yaml', parseConfig('', 'config.yaml').config);
  return openEmbedder(settings, model, createLogger('silent'))!;
}

export async function buildEmbeddedIndex(documents: SearchDocument[], model: Embedder) {
  const index = buildIndex(documents);
  const vectors = await model.embedBatch(documents.map(getPassages));
  documents.forEach(({ id }, position) => index.setVector(id, vectors[position]!));
  return index;
}

export async function searchIds(
  index: SearchIndex<SearchDocument>,
  query: string,
  overrides: Partial<SearchRequest<SearchDocument>> = {},
) {
  const { hits } = await index.search({ query, limit: 5, ...overrides });
  return hits.map((hit) => hit.id);
}

export const OFFICE_TOOLS = [
  createTool('mail-send', 'Sends an email to a recipient'),
  createTool('weather-forecast', 'Gives the weather forecast for a city'),
  createTool('text-translate', 'Translates text into another language'),
  createTool('math-add', 'Add two numbers'),
  createTool('math-multiply', 'Multiply two numbers'),
];
