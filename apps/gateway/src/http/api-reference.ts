import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import { createOpenApiDocument } from '@toolgate/contracts/openapi';
import type { FastifyPluginAsync } from 'fastify';
import { declarePublicRoutes } from './route-access.ts';

/** Serves `/openapi.json` and the Swagger UI at `/docs`. Both are public, because they contain no deployment data. */
export const registerApiReference: FastifyPluginAsync<{ version: string }> = async (server, { version }) => {
  declarePublicRoutes(server);
  const document = createOpenApiDocument(version);
  server.get('/openapi.json', () => document);
  await server.register(swagger, { mode: 'static', specification: { document: document as never } });
  await server.register(swaggerUi, {
    routePrefix: '/docs',
    staticCSP: false,
    uiConfig: { layout: 'BaseLayout' },
    theme: { title: 'Toolgate API' },
  });
};
