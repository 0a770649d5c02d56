export { extractParameterText, getPassages, type SearchDocument } from './document.ts';
export { findLargest } from './find-largest.ts';
export { MAX_FEEDBACK_SAMPLES } from './ranking/scoped-feedback-index.ts';
export { MAX_FEEDBACK_SAMPLES_PER_KEY, type FeedbackSample } from './ranking/feedback-index.ts';
export { suggestParameters } from './parameters/suggest.ts';
export { normalizeScore } from './ranking/normalize-score.ts';
export type {
  GroupFilterResult,
  IdList,
  Neighbor,
  NeighborSource,
  Ranker,
  SearchFilter,
  SearchHit,
  SearchRequest,
  Signals,
} from './request.ts';
export { SearchIndex, type SearchIndexOptions } from './search-index.ts';
