import { Controller, Get, Req, Res } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { SkillOperations, type FileContent } from '@toolgate/contracts/registry';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Access } from '../http/route-access.ts';

type DownloadRequest = FastifyRequest<{
  Params: { skill_id: string; version?: string; '*': string };
  Querystring: { version?: string };
}>;

/** Any key may have uploaded the file, so a browser must never run it as a page of this origin. */
function sendFile(reply: FastifyReply, { path, mimeType, content }: FileContent): void {
  const name = encodeURIComponent(path.slice(path.lastIndexOf('/') + 1));
  reply
    .type(mimeType)
    .headers({
      'content-disposition': `attachment; filename*=UTF-8''${name.replaceAll("'", '%27')}`,
      'content-security-policy': "default-src 'none'; sandbox",
      'x-content-type-options': 'nosniff',
      'cache-control': 'no-store',
    })
    .send(Buffer.from(content, 'base64'));
}

@Controller('v1/skills/:skill_id')
export class SkillFilesController {
  constructor(private readonly bus: Bus) {}

  @Get(['content', 'versions/:version/content'])
  @Access('key', 'detail-text')
  async downloadArchive(@Req() { params, query, caller }: DownloadRequest, @Res() reply: FastifyReply): Promise<void> {
    sendFile(reply, await this.bus.request(SkillOperations.readArchive, { ...query, ...params }, { caller }));
  }

  @Get(['files/*', 'versions/:version/files/*'])
  @Access('key', 'detail-text')
  async downloadFile(@Req() { params, query, caller }: DownloadRequest, @Res() reply: FastifyReply): Promise<void> {
    sendFile(
      reply,
      await this.bus.request(SkillOperations.readFile, { ...query, ...params, path: params['*'] }, { caller }),
    );
  }
}
