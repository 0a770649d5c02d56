import { subtle } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { normalizeHeaderName, isHttpUrl, type ServerDefinition } from '@toolgate/contracts/catalog';
import { Logger } from '@toolgate/telemetry';
import { createConfiguredSource } from '../../credentials/configured-credentials.ts';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import { HttpClientService } from '../../http-client/http-client.service.ts';
import { WorkerPool } from '../../workers/worker-pool.ts';
import { hashSpecPath, omitApiKey } from './api-settings.ts';
import type { DocumentTools, ConversionOptions } from './document/document-tools.ts';
import type { ConversionJob } from './document/document.worker.ts';
import { getApiKeyHeaders } from './request/api-key.ts';

const MAX_THREADS = 2;
const MAX_QUEUED_DOCUMENTS = 1_000;
const MAX_HEAP_MB = 2_048;
const MAX_ERROR_LENGTH = 500;
const MAX_LOGGED_OPERATIONS = 20;

export interface DocumentSnapshot {
  /** Changes whenever the document or the conversion options change. */
  version: string;
  pages: string[];
}

function createTooLargeError(limit: number): Error {
  return new Error(`it is larger than ${limit} bytes. Raise toolgate.http_apis.document_bytes`);
}

/** Converts a server's OpenAPI document to tools on a worker thread, with a timeout and a memory limit. */
@Injectable()
export class OpenApiDocumentReader implements OnModuleDestroy {
  private readonly pool = new WorkerPool<ConversionJob, DocumentTools>(
    new URL('./document/document.worker.ts', import.meta.url),
    {
      maxThreads: MAX_THREADS,
      maxQueued: MAX_QUEUED_DOCUMENTS,
      maxHeapMb: MAX_HEAP_MB,
      idleTimeoutMs: 0,
      terminatesOnAbort: true,
    },
  );

  constructor(
    private readonly http: HttpClientService,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {}

  /** Returns `previous` without parsing if the document is unchanged. */
  async read(
    server: ServerDefinition,
    specPath: string,
    signal: AbortSignal,
    previous?: DocumentSnapshot,
  ): Promise<DocumentSnapshot> {
    const seconds = this.settings.current.toolgate.http_apis.document_timeout;
    const deadline = AbortSignal.timeout(seconds * 1_000);
    const combinedSignal = AbortSignal.any([signal, deadline]);
    try {
      const bytes = await (isHttpUrl(specPath)
        ? this.download(server, specPath, combinedSignal)
        : this.readLocalFile(specPath));
      const options = this.getConversionOptions(server, specPath);
      const version = Buffer.from(await subtle.digest('SHA-256', bytes)).toString('hex') + JSON.stringify(options);
      if (version === previous?.version) return previous;
      const { pages, skippedOperations } = await this.pool.run(server.id, { bytes, options }, combinedSignal);
      if (skippedOperations.length > 0) {
        const detail = {
          server: server.name,
          count: skippedOperations.length,
          first: skippedOperations.slice(0, MAX_LOGGED_OPERATIONS),
        };
        this.logger.warn(detail, 'Skipped operations of an OpenAPI document');
      }
      return { version, pages };
    } catch (error) {
      const reason = deadline.aborted
        ? `it took more than ${seconds} s. Raise toolgate.http_apis.document_timeout`
        : (error as Error).message.slice(0, MAX_ERROR_LENGTH);
      const message = `The OpenAPI document of server '${server.name}' could not be read: ${reason}.`;
      throw new ToolgateError('upstream_unavailable', message);
    }
  }

  onModuleDestroy(): Promise<void> {
    return this.pool.close();
  }

  private async readLocalFile(specPath: string): Promise<Buffer<ArrayBuffer>> {
    const file = this.settings.resolvePath(specPath);
    const limit = this.settings.current.toolgate.http_apis.document_bytes;
    const status = await stat(file);
    if (!status.isFile()) throw new Error(`${file} is not a file`);
    if (status.size > limit) throw createTooLargeError(limit);
    return readFile(file);
  }

  /** Sends the server's credential only if `specPath` has the API's origin. */
  private async download(
    server: ServerDefinition,
    specPath: string,
    signal: AbortSignal,
  ): Promise<Buffer<ArrayBuffer>> {
    const { document_bytes: maxBytes, document_timeout } = this.settings.current.toolgate.http_apis;
    const url = new URL(specPath);
    const isApiOrigin = url.origin === new URL(server.url ?? specPath).origin && url.username === '';
    const credentialOwner = isApiOrigin
      ? server
      : { ...server, url: specPath, auth_type: 'none' as const, static_headers: {} };
    const credential = await createConfiguredSource(omitApiKey(credentialOwner)).getCredential(
      { keyId: '', userId: null },
      credentialOwner,
    );
    const headers = {
      'user-agent': 'toolgate',
      ...getApiKeyHeaders(credentialOwner, undefined),
      ...credential.headers,
    };
    const { status, body } = await this.http
      .request({ url, method: 'GET', headers, signal, maxBytes, timeoutMs: document_timeout * 2_000 })
      .catch((error: unknown) => {
        throw error instanceof UpstreamFailure && error.kind === 'too_large' ? createTooLargeError(maxBytes) : error;
      });
    if (status !== 200) throw new Error(`its URL returned HTTP ${status}`);
    return body as Buffer<ArrayBuffer>;
  }

  private getConversionOptions(server: ServerDefinition, specPath: string): ConversionOptions {
    const { http_apis, limits } = this.settings.current.toolgate;
    const address = isHttpUrl(specPath) ? new URL(specPath) : undefined;
    const base = server.url === undefined ? undefined : new URL(server.url);
    return {
      schemaCharacters: http_apis.schema_characters,
      maxTools: limits.tools_per_server,
      sendsApiKey: server.auth_type === 'api_key',
      fixed: {
        header: [...Object.keys(server.static_headers), ...server.extra_headers].map(normalizeHeaderName),
        query: [...(base?.searchParams.keys() ?? [])].map(normalizeHeaderName),
      },
      location: base
        ? undefined
        : { source: hashSpecPath(specPath), documentOrigin: address?.origin, documentPath: address?.pathname },
    };
  }
}
