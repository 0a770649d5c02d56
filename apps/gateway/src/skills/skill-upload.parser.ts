import { Busboy } from '@fastify/busboy';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { SKILL_FILE, SkillOperations, type SkillUpload } from '@toolgate/contracts/registry';
import type { FastifyInstance, FastifyRequest } from 'fastify';

const FORM_CONTENT_TYPE = 'multipart/form-data';
const SINGLE_FILE_CONTENT_TYPES = [
  'application/zip',
  'application/x-zip-compressed',
  'application/octet-stream',
  'text/markdown',
];
const UPLOAD_PATHS = [SkillOperations.upload, SkillOperations.addVersion].flatMap(({ http = [] }) =>
  http.map(({ path }) => path),
);

/** Allows for text fields and ignored files, such as `.DS_Store`, in addition to the skill's files. */
const PARTS_PER_FILE = 8;

function parseForm(body: Buffer, contentType: string, maxFiles: number): Promise<SkillUpload> {
  return new Promise<SkillUpload>((resolve, reject) => {
    const fields = new Map<string, string>();
    const parts: { path: string; chunks: Buffer[] }[] = [];
    const limits = { parts: maxFiles * PARTS_PER_FILE, fieldSize: body.length };
    const form = new Busboy({ headers: { 'content-type': contentType }, preservePath: true, limits });
    form.on('field', (name, value) => value !== '' && fields.set(name, value));
    form.on('file', (_field, stream, path) => {
      const chunks: Buffer[] = [];
      if (path) parts.push({ path, chunks });
      stream.on('data', (chunk: Buffer) => chunks.push(chunk)).on('error', reject);
    });
    form.on('partsLimit', () =>
      reject(
        new ToolgateError('too_large', `The skill has more than ${maxFiles} files (toolgate.limits.skill_files).`),
      ),
    );
    form.on('error', reject).on('finish', () => {
      const files = parts.map(({ path, chunks }) => ({ path, content: Buffer.concat(chunks).toString('base64') }));
      resolve({ ...Object.fromEntries(fields), files });
    });
    form.end(body);
  }).catch((error: Error) => {
    throw error instanceof ToolgateError
      ? error
      : new ToolgateError('invalid_request', `The form cannot be read: ${error.message}.`);
  });
}

/** Converts a multipart form or a single-file body to the JSON input of the upload operations. */
@Injectable()
export class SkillUploadParser implements OnModuleInit {
  constructor(
    private readonly host: HttpAdapterHost,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): void {
    const server = this.host.httpAdapter.getInstance<FastifyInstance>();
    server.addContentTypeParser(
      [FORM_CONTENT_TYPE, ...SINGLE_FILE_CONTENT_TYPES],
      { parseAs: 'buffer' },
      (request: FastifyRequest, body: Buffer) => this.read(request, body),
    );
  }

  private async read(request: FastifyRequest, body: Buffer): Promise<unknown> {
    const { routeOptions, headers } = request;
    const { limits } = this.settings.current.toolgate;
    const contentType = headers['content-type'] ?? '';
    if (body.length === 0) return undefined;
    if (!UPLOAD_PATHS.includes(routeOptions.url ?? '')) return request.decodeJsonBody(body);
    if (contentType.toLowerCase().startsWith(FORM_CONTENT_TYPE))
      return parseForm(body, contentType, limits.skill_files);
    return { files: [{ path: SKILL_FILE, content: body.toString('base64') }] };
  }
}
