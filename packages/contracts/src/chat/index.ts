export { ModelOperations, ProviderErrorSchema, type ModelApi, type ModelEvent } from './models.ts';
export { chatRoutes, ModelRequestSchema } from './routes.ts';
export {
  SelectionOperations,
  ToolFilterSchema,
  createToolMatcher,
  type SelectedTool,
  type ToolFilter,
} from './selection.ts';
export { StoredResponseOperations, type StoredResponse } from './stored-responses.ts';
