import { randomBytes } from 'node:crypto';
import type { Api, ApiResponse } from '@toolgate/testkit';
import { createSkillFile } from '../shared/skill-file.ts';
import { getFailure } from './load.ts';

interface Kind {
  write(api: Api, name: string, padding: string): Promise<ApiResponse>;
  read(api: Api, name: string): Promise<ApiResponse>;
}

export function createSampleSkill(name: string, body = ''): { path: string; content: string } {
  return createSkillFile(name, 'A drill', body);
}

export function createAgentBody(name: string, url: string): object {
  return { agent_name: name, agent_card_params: { name, description: 'A drill', url, version: '1', skills: [] } };
}

const KINDS: Record<string, Kind> = {
  key: {
    write: (api, name) => api.post('/key/generate', { key: `sk-${name}` }),
    read: (api, name) => api.get('/key/info', { key: `sk-${name}` }),
  },
  server: {
    // Disabled, so that the gateway does not connect to it.
    write: (api, name) => api.post('/v1/mcp/server', { server_name: name, url: api.url, disabled: true }),
    read: (api, name) => api.get(`/v1/mcp/server/${name}`),
  },
  agent: {
    write: (api, name) => api.post('/v1/agents', createAgentBody(name, api.url)),
    read: (api, name) => api.get(`/v1/agents/${name}`),
  },
  skill: {
    write: (api, name, padding) => api.post('/v1/skills', { files: [createSampleSkill(name, padding)] }),
    read: (api, name) => api.get(`/v1/skills/${name}/files/SKILL.md`),
  },
};

/** Stores keys, servers, agents and skills, and remembers which of them were acknowledged. */
export class WriteTracker {
  readonly failures: string[] = [];
  private readonly api: Api;
  private readonly acknowledged: { kind: Kind; name: string }[] = [];

  constructor(api: Api) {
    this.api = api;
  }

  get count(): number {
    return this.acknowledged.length;
  }

  get coversEveryKind(): boolean {
    return new Set(this.acknowledged.map(({ kind }) => kind)).size === Object.keys(KINDS).length;
  }

  /** Writes all kinds at once, each until it first fails or `limit` are stored. */
  async run(limit: number, skillBytes = 0): Promise<void> {
    const writers = Object.values(KINDS).map(async (kind) => {
      for (let stored = 0; stored < limit; stored++) {
        const name = `drill${randomBytes(12).toString('hex')}`;
        const httpResponse = kind.write(this.api, name, randomBytes(skillBytes / 2).toString('hex'));
        const failure = await httpResponse.then(getFailure, () => 'no response');
        if (failure) return void this.failures.push(failure);
        this.acknowledged.push({ kind, name });
      }
    });
    await Promise.all(writers);
  }

  async countLost(): Promise<number> {
    let lost = 0;
    for (const { kind, name } of this.acknowledged) if (getFailure(await kind.read(this.api, name))) lost++;
    return lost;
  }
}
