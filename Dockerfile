# `--target APP` builds one of the five services. The last, default target holds all of them and the CLI.
FROM node:26-trixie-slim AS build
WORKDIR /source
COPY . .
# Install scripts would fetch binaries from outside the registry, and none is needed.
RUN npm ci --ignore-scripts --loglevel=error
RUN npm run build

FROM node:26-trixie-slim AS runtime
# With mode 711, Linux hides a process's environment and memory, and so our secrets, from stdio servers of the same user.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates tini \
  && rm -rf /var/lib/apt/lists/* \
  && chmod 711 /usr/local/bin/node /usr/bin/tini \
  && install -d -o node -g node -m 700 /data /home/node/.cache /secrets/shared /secrets/database
WORKDIR /app
ENV NODE_ENV=production TOOLGATE_HOST=0.0.0.0 TOOLGATE_DATA_DIR=/data TOOLGATE_PROTECTED_PATHS=/secrets
EXPOSE 4000

# The executor runs stdio servers with npx, and with uvx on this Python.
FROM runtime AS stdio-runtime
RUN apt-get update \
  && apt-get install -y --no-install-recommends git python3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=ghcr.io/astral-sh/uv:0.9 /uv /uvx /usr/local/bin/

FROM build AS gateway-files
RUN node infra/docker/assemble-service.js ../app gateway

FROM runtime AS gateway
COPY --from=gateway-files /app .
COPY --from=build /source/dist/console dist/console
USER 1000:1000
# tini reaps orphaned processes. bin/toolgate.js gives the reason for the semi-space size.
ENTRYPOINT ["tini", "--", "node", "--max-semi-space-size=16", "/app/apps/gateway/dist/main.js"]

FROM build AS key-service-files
RUN node infra/docker/assemble-service.js ../app key-service

FROM runtime AS key-service
COPY --from=key-service-files /app .
USER 1000:1000
ENTRYPOINT ["tini", "--", "node", "--max-semi-space-size=16", "/app/apps/key-service/dist/main.js"]

FROM build AS catalog-service-files
RUN node infra/docker/assemble-service.js ../app catalog-service

FROM runtime AS catalog-service
COPY --from=catalog-service-files /app .
USER 1000:1000
ENTRYPOINT ["tini", "--", "node", "--max-semi-space-size=16", "/app/apps/catalog-service/dist/main.js"]

FROM build AS registry-service-files
RUN node infra/docker/assemble-service.js ../app registry-service

FROM runtime AS registry-service
COPY --from=registry-service-files /app .
USER 1000:1000
ENTRYPOINT ["tini", "--", "node", "--max-semi-space-size=16", "/app/apps/registry-service/dist/main.js"]

FROM build AS executor-service-files
# The extra packages are those that the servers of the example config import.
RUN node infra/docker/assemble-service.js ../app executor-service \
  @modelcontextprotocol/server @modelcontextprotocol/server-everything zod

FROM stdio-runtime AS executor-service
COPY --from=executor-service-files /app .
USER 1000:1000
ENTRYPOINT ["tini", "--", "node", "--max-semi-space-size=16", "/app/apps/executor-service/dist/main.js"]

FROM node:26-trixie-slim AS dependencies
WORKDIR /dependencies
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --omit=dev --workspaces=false --loglevel=error
RUN rm -r node_modules/onnxruntime-node/bin/*/darwin node_modules/onnxruntime-node/bin/*/win32

FROM stdio-runtime AS all-in-one
COPY --from=dependencies /dependencies/node_modules node_modules
COPY package.json ./
COPY bin bin
COPY examples examples
COPY prisma/migrations prisma/migrations
COPY infra/compose infra/compose
COPY --from=build /source/dist dist
USER 1000:1000
ENTRYPOINT ["tini", "--", "node", "/app/bin/toolgate.js"]
CMD ["serve"]
