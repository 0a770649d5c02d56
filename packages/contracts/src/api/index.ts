import { catalogApi } from '../catalog/index.ts';
import { chatRoutes, ModelOperations, SelectionOperations } from '../chat/index.ts';
import { executorApi } from '../executor/index.ts';
import { keysApi } from '../keys/index.ts';
import type { Operation } from '../operation.ts';
import { gatewayRoutes } from '../gateway/index.ts';
import { registryApi, registryRoutes } from '../registry/index.ts';

const groups: Record<string, Operation>[] = [
  ...keysApi,
  ...catalogApi,
  ...registryApi,
  ...executorApi,
  ModelOperations,
  SelectionOperations,
];

/** Every operation that a key may call. */
export const PUBLIC_OPERATIONS: Operation[] = groups
  .flatMap((group) => Object.values(group))
  .filter(({ access }) => access !== 'service');

/** A route that is forwarded to a service, or one that the gateway serves itself and that names no service. */
export type HttpOperation = Pick<Operation, 'name' | 'summary' | 'request' | 'response' | 'http'> & Partial<Operation>;

export const HTTP_OPERATIONS: HttpOperation[] = [
  ...PUBLIC_OPERATIONS.filter(({ http }) => http),
  ...gatewayRoutes,
  ...chatRoutes,
  ...registryRoutes,
];
