import { hash } from 'node:crypto';
import { startToolgate, type Toolgate } from '@toolgate/testkit';
import { Client } from 'pg';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startScriptedUpstreams, createTool, type Script } from './scripted-upstreams.ts';

const createSchema = (properties: object) => ({ inputSchema: { type: 'object', properties } });
const createTiedTools = (description: string) => ['alpha', 'omega'].map((name) => createTool(name, description));
const bulky = createSchema({ options: { type: 'string', description: 'zq '.repeat(3_000) } });

const scripts: Record<string, Script> = {
  math: { tools: [createTool('add', 'Add two numbers'), createTool('multiply', 'Multiply two numbers')] },
  mail: {
    tools: [
      createTool(
        'send',
        'Send an email message to a recipient and return its id',
        createSchema({ to: { type: 'string', format: 'email' } }),
      ),
      createTool('purge', 'Purge every email message from the mailbox for good'),
      createTool('archive', 'Archive an email message so that it leaves the inbox'),
    ],
  },
  weather: { tools: createTiedTools('Look up the weather forecast for a city') },
  maps: { tools: createTiedTools('Plan a driving route between two places'), failingTools: ['alpha'] },
  boosted: { tools: createTiedTools('Translate a paragraph of text') },
  east: { tools: [createTool('quote', 'Quote a share price')] },
  west: { tools: [createTool('quote', 'Quote a share price')] },
  bulky: { tools: ['one', 'two', 'three'].map((name) => createTool(`chart_${name}`, 'Draw a chart', bulky)) },
  images: {
    tools: [
      ...'crop resize rotate blur share delete upload'
        .split(' ')
        .map((verb) => createTool(verb, `${verb} an image, then view it`)),
      createTool('view_image', 'Opens'),
    ],
  },
  big: {
    tools: Array.from({ length: 3_000 }, (_, position) =>
      createTool(`job_${position}`, `Run batch job ${position}. ${'x'.repeat(200)}`),
    ),
  },
};

let upstreams: Awaited<ReturnType<typeof startScriptedUpstreams>>;
let gateway: Toolgate;
let mcp_servers: Record<string, object>;
let key: string;

beforeAll(async () => {
  upstreams = await startScriptedUpstreams(scripts);
  const extras: Record<string, object> = {
    math: { description: 'Arithmetic' },
    mail: {
      tool_info: {
        '*': { categories: ['communication'], provider: 'Postbox' },
        send: { cost: 2, prerequisites: ['A verified sender'], safety_notes: ['It cannot be undone'] },
        purge: { required_scopes: ['mail:admin'] },
      },
    },
  };
  mcp_servers = Object.fromEntries(
    Object.keys(scripts).map((name) => [name, { url: upstreams.url(name), ...extras[name] }]),
  );
  gateway = await startToolgate({ config: { mcp_servers } });
  const listUnchecked = async () =>
    (await gateway.get('/v1/mcp/server')).body.filter((one: any) => !one.last_health_check);
  while ((await listUnchecked()).length > 0) await gateway.get('/v1/mcp/server/health');
  for (const team_id of ['staff', 'rivals']) {
    await gateway.post('/team/new', { team_id, object_permission: { mcp_servers: Object.keys(scripts) } });
  }
  key = await createTeamKey('staff', 'math', 'mail', 'weather', 'maps', 'boosted', 'bulky', 'images');
});

afterAll(async () => {
  await gateway?.stop();
  await upstreams?.close();
});

const createKey = (...servers: string[]) => gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: servers });
const createTeamKey = (team_id: string, ...servers: string[]) =>
  gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: servers }, { team_id });
const searchNames = async (query: string, apiKey = key): Promise<string[]> =>
  (await gateway.search(apiKey, query)).map(({ name }) => name);
const patch = (path: string, body: object) => gateway.request('PATCH', path, { body });
const postSearch = async (body: object, apiKey = key) => (await gateway.post('/search', body, { key: apiKey })).body;
const findSortedNames = async (body: object, apiKey = key) =>
  (await postSearch(body, apiKey)).map(({ name }: any) => name).sort();

describe('mcp_tool_search', () => {
  test('ranks only allowed tools, and never serves a cached result to another key', async () => {
    expect(await searchNames('add numbers')).toEqual(['math-add', 'math-multiply']);
    expect(await searchNames('add numbers', await createKey('mail'))).toEqual([]);
    expect(await searchNames('')).toEqual([]);
    expect((await searchNames('view image'))[0]).toBe('images-view_image');
  });

  test('rejects a query over the limit and names the setting', async () => {
    const reply = await gateway.post('/search', { query: 'a'.repeat(32_001) }, { key });
    expect([reply.status, reply.text]).toEqual([413, expect.stringContaining('query_characters')]);
  });

  test('describes only the servers that the key can access', async () => {
    const { tools } = (await gateway.get('/mcp-rest/tools/list', { key: await createKey('math', 'mail') })).body;
    expect(tools[0].description).toMatch(/math \(Arithmetic\); mail \(communication, send, archive\)/);
    expect(tools[0].description).not.toMatch(/weather|purge/);
  });

  test('hits over the token budget omit the schema, which a search by exact name returns', async () => {
    const hits = await gateway.search(key, 'draw a chart');
    expect(hits.slice(0, 3).map((hit) => 'inputSchema' in hit)).toEqual([true, false, false]);
    expect((await gateway.search(key, hits[2].name))[0]).toMatchObject({ name: hits[2].name, ...bulky });
  });

  test('an unknown name gets suggestions from the allowed tools only', async () => {
    expect((await gateway.callTool(key, 'mail-purgge')).text).not.toContain('mail-purge');
    expect((await gateway.callTool(key, 'mail-sned')).text).toContain('mail-send');
  });

  test('synonyms set by API change the result', async () => {
    expect(await searchNames('tot up')).not.toContain('math-add');
    await patch('/v1/search/settings', { synonyms: [['tot', 'add']] });
    expect(await searchNames('tot up')).toContain('math-add');
  });
});

describe('richer descriptions', () => {
  test('tool_info from the config is indexed and included in hits', async () => {
    expect((await searchNames('postbox')).sort()).toEqual(['mail-archive', 'mail-send']);
    expect((await gateway.search(key, 'send an email'))[0]).toMatchObject({
      prerequisites: ['A verified sender'],
      safety_notes: ['It cannot be undone'],
    });
  });

  test('a required scope hides a tool and denies its call', async () => {
    const scoped = await gateway.createKey(
      { mcp_tool_search_enabled: true, mcp_servers: ['mail'] },
      { scopes: ['mail:admin'] },
    );
    expect(await searchNames('purge the mailbox')).not.toContain('mail-purge');
    expect((await gateway.callTool(key, 'mail-purge')).status).toBe(403);
    expect((await searchNames('purge the mailbox', scoped))[0]).toBe('mail-purge');
    expect(await findSortedNames({ query: 'purge the mailbox', context: { scopes: [] } }, scoped)).not.toContain(
      'mail-purge',
    );
    expect(await findSortedNames({ query: 'purge the mailbox', context: { scopes: ['mail:admin'] } })).not.toContain(
      'mail-purge',
    );
  });

  test('a query with no hits is reported until it becomes an example, which survives a refresh', async () => {
    const listMisses = async () => (await gateway.get('/v1/search/misses')).body.queries.map(({ query }: any) => query);
    const example = { query: 'declutter correspondence', arguments: { id: 7 } };
    expect(await searchNames(example.query)).toEqual([]);
    await expect.poll(listMisses).toContain(example.query);
    await gateway.post('/v1/tools/mail-archive/examples', example);
    scripts.mail!.tools![2].description += '.';
    await gateway.post('/v1/mcp/server/mail/refresh', {});
    await expect
      .poll(async () => (await gateway.search(key, example.query))[0])
      .toMatchObject({
        description: expect.stringMatching(/inbox\.$/),
        example,
      });
    expect(await listMisses()).not.toContain(example.query);
  });

  test('a boost breaks a tie, and null clears it', async () => {
    await patch('/v1/tools/boosted-omega', { boost: 2 });
    expect(await searchNames('translate text')).toEqual(['boosted-omega', 'boosted-alpha']);
    await patch('/v1/tools/boosted-omega', { boost: null });
    expect(await searchNames('translate text')).toEqual(['boosted-alpha', 'boosted-omega']);
  });

  test("an admin's read-only mark decides for a read-only key", async () => {
    const reader = await gateway.createKey(
      { mcp_tool_search_enabled: true, mcp_servers: ['math'] },
      { read_only: true },
    );
    expect(await searchNames('add numbers', reader)).toEqual([]);
    await patch('/v1/tools/math-add', { read_only: true });
    expect(await searchNames('add numbers', reader)).toEqual(['math-add']);
  });

  test('the lint flags short and duplicate descriptions, and returns the guide', async () => {
    const listRules = async (server: string) =>
      (await gateway.get(`/v1/tools/lint?server=${server}`)).body.findings.map(({ rule }: any) => rule);
    expect(await listRules('weather')).toContain('near_duplicate');
    expect(await listRules('images')).toContain('too_short');
    expect((await gateway.get('/v1/tools/lint?server=mail')).body).toMatchObject({
      findings: [],
      unchecked: 0,
      guide: expect.stringContaining('Template'),
    });
  });
});

describe('POST /search', () => {
  test('gives a confidence and parameters from the query', async () => {
    const [hit] = await postSearch({ query: 'send an email to ada@example.com' });
    expect(hit).toMatchObject({
      tool_id: 'mail-send',
      suggested_parameters: { to: 'ada@example.com' },
      output_schema: null,
    });
    expect(hit.confidence).toBeGreaterThan(0);
  });

  test('filters by category, cost and confidence before applying top_k', async () => {
    const query = 'send an email about two numbers';
    expect(await findSortedNames({ query })).toContain('math-add');
    expect(await findSortedNames({ query, filter_by_category: 'Communication' })).toEqual([
      'mail-archive',
      'mail-send',
    ]);
    expect(await findSortedNames({ query, filter_by_category: 'communication', max_cost: 1, top_k: 1 })).toEqual([
      'mail-archive',
    ]);
    const [best] = await postSearch({ query: 'send an email' });
    expect(await findSortedNames({ query: 'send an email', min_confidence: best.confidence })).toEqual(['mail-send']);
  });

  test('recent turns disambiguate a vague query', async () => {
    const first = async (turn: string) =>
      (await postSearch({ query: 'alpha please', context: { history: [{ role: 'user', content: turn }] } }))[0].name;
    expect([await first('the weather forecast'), await first('a driving route')]).toEqual([
      'weather-alpha',
      'maps-alpha',
    ]);
  });

  test('takes chat messages as they are, and null for any field', async () => {
    const history = [
      { role: 'user', content: [{ type: 'image_url' }, { type: 'text', text: 'the weather forecast' }] },
      ...Array.from({ length: 3 }, () => ({ role: 'assistant', content: null, tool_calls: [] })),
    ];
    const hits = await postSearch({
      query: 'alpha please',
      top_k: null,
      max_cost: null,
      context: { history, scopes: null },
    });
    expect(hits[0].name).toBe('weather-alpha');
  });

  test('related tools are those called next, among those that the key may see', async () => {
    const worker = await createTeamKey('staff', 'images', 'math');
    for (const name of ['images-crop', 'math-add', 'images-crop', 'images-share', 'images-crop', 'images-share']) {
      await gateway.callTool(worker, name);
    }
    const listRelated = async (apiKey: string) => (await postSearch({ query: 'images-crop' }, apiKey))[0].related_tools;
    await expect.poll(() => listRelated(worker)).toEqual(['images-share', 'math-add']);
    expect(await listRelated(await createTeamKey('staff', 'images'))).toEqual(['images-share']);
    expect(await listRelated(await createTeamKey('rivals', 'images'))).toEqual([]);
    expect(await listRelated(await createKey('images'))).toEqual([]);
  });
});

describe('learning', () => {
  const QUERY = 'weather forecast';
  const getTopHit = async (query = QUERY) =>
    (await gateway.post('/v1/search/explain', { query }, { key })).body.hits[0];
  let learners: string[];

  test('searches are linked to the calls that follow, and rerank', async () => {
    expect((await searchNames(QUERY))[0]).toBe('weather-alpha');
    learners = await Promise.all([1, 2, 3].map(() => createTeamKey('staff', 'weather')));
    for (const learner of learners) {
      await searchNames(QUERY, learner);
      await gateway.callTool(learner, 'weather-omega');
    }
    await expect.poll(async () => (await searchNames(QUERY))[0]).toBe('weather-omega');
    expect((await getTopHit()).parts.usage).toBeGreaterThan(0);
  });

  test('a key reads only its own searches and hit rates', async () => {
    const getAsLearner = async (path: string) => (await gateway.get(path, { key: learners[2] })).body;
    await expect
      .poll(() => getAsLearner(`/v1/search/log?key_id=${hash('sha256', key)}`))
      .toMatchObject({
        total_count: 1,
        searches: [{ query: QUERY, called: 'weather-omega', outcome: 'ok' }],
      });
    const first = (await gateway.get('/v1/search/stats?buckets=4', { key: learners[0] })).body;
    expect(first).toMatchObject({ searches: 1, followed: 1, top1_rate: 0, top3_rate: 1 });
    expect(first.series.map(({ searches }: any) => searches)).toEqual([0, 0, 0, 1]);
    expect((await gateway.get('/v1/search/misses', { key })).status).toBe(401);
    expect((await gateway.get('/v1/search/stats')).body.tokens_saved).toBeGreaterThan(0);
  });

  test('a query with characters that Postgres rejects is still logged', async () => {
    await searchNames('odd\0query\ud800');
    await expect.poll(async () => (await gateway.get('/v1/search/log?text=ODD&empty=true')).body.total_count).toBe(1);
  });

  test('a tool that keeps failing is measured and ranks lower', async () => {
    const driver = await createTeamKey('staff', 'maps');
    expect((await getTopHit('driving route')).name).toBe('maps-alpha');
    for (let call = 0; call < 6; call++) await gateway.callTool(driver, 'maps-alpha');
    await expect
      .poll(async () => (await gateway.get('/v1/tools/maps-alpha')).body.measured)
      .toEqual({
        calls: 6,
        availability: 1,
        success_rate: 0,
        latency_ms: expect.any(Number),
      });
    expect((await getTopHit('driving route')).name).toBe('maps-omega');
    expect((await gateway.get('/v1/tools?sort=calls&size=1')).body.tools[0].name).toBe('maps-alpha');
  });

  test("one key's failures do not outweigh the successes of others", async () => {
    const call = async (times: number) => {
      const caller = await createTeamKey('staff', 'images');
      for (let made = 0; made < times; made++) await gateway.callTool(caller, 'images-blur');
    };
    scripts.images!.failingTools = ['blur'];
    await call(60);
    scripts.images!.failingTools = [];
    await Promise.all([10, 10, 10].map(call));
    await expect.poll(async () => (await gateway.get('/v1/tools/images-blur')).body.measured.calls).toBe(90);
    // Unweighted, it would be -0.13. Calls on both sides of a full hour count twice.
    expect((await getTopHit('blur')).parts.usage).toSatisfy((usage: number) => usage < 0 && usage > -0.1);
  });

  test('feedback and failure rates apply to other teams only while share_learning is set', async () => {
    const servers = ['math', 'mail', 'weather', 'maps', 'boosted', 'bulky', 'images'];
    const outsiders = [await createTeamKey('rivals', ...servers), await createKey(...servers)];
    const getTopHits = async (searcher: string) => [
      (await searchNames(QUERY, searcher))[0],
      (await searchNames('driving route', searcher))[0],
    ];
    for (const outsider of outsiders) {
      expect(await getTopHits(key)).toEqual(['weather-omega', 'maps-omega']);
      expect(await getTopHits(outsider)).toEqual(['weather-alpha', 'maps-alpha']);
      expect((await gateway.get('/v1/tools/maps-alpha', { key: outsider })).body.measured.calls).toBe(0);
    }
    const explanation = await gateway.post('/v1/search/explain', { query: QUERY, key: hash('sha256', key) });
    expect(explanation.body.hits[0].name).toBe('weather-omega');

    gateway.writeConfig({ mcp_servers, toolgate: { search: { share_learning: true } } });
    await expect.poll(() => getTopHits(outsiders[0]!)).toEqual(['weather-omega', 'maps-omega']);
    gateway.writeConfig({ mcp_servers });
    await expect.poll(() => getTopHits(outsiders[0]!)).toEqual(['weather-alpha', 'maps-alpha']);
    expect(await getTopHits(key)).toEqual(['weather-omega', 'maps-omega']);
  });

  test('a key without a team shares feedback only with the keys that it creates', async () => {
    const [root, outsider] = [await createKey('math'), await createKey('math')];
    const child = (
      await gateway.post('/key/child', { tools: ['math-add'], mcp_tool_search_enabled: true }, { key: root })
    ).body.key;
    await searchNames('project bluebird', child);
    await gateway.callTool(child, 'math-add');
    await expect.poll(() => searchNames('project bluebird', root)).toEqual(['math-add']);
    expect(await searchNames('project bluebird', outsider)).toEqual([]);
  });

  test('history stored without a scope applies only while share_learning is set', async ({ skip }) => {
    skip(gateway.mode !== 'cluster', 'The test writes to Postgres');
    const database = await new Client(gateway.env.DATABASE_URL).connect();
    await database
      .query(
        `INSERT INTO catalog_searches (id, at, key_id, query, hits_json, took_ms, tokens_saved, called, outcome)
        VALUES (gen_random_uuid(), now(), 'earlier', 'quarterly zebra', '[]', 1, 0, 'math-add', 'ok')`,
      )
      .finally(() => database.end());
    gateway.writeConfig({ mcp_servers, toolgate: { search: { share_learning: true } } });
    await expect.poll(() => searchNames('quarterly zebra')).toEqual(['math-add']);
    gateway.writeConfig({ mcp_servers });
    await expect.poll(() => searchNames('quarterly zebra')).toEqual([]);
  });

  test('it can be turned off, comes back from the log when turned on, and can be reset', async () => {
    await patch('/v1/search/settings', { learning: false });
    expect((await searchNames(QUERY))[0]).toBe('weather-alpha');
    await patch('/v1/search/settings', { learning: true });
    expect((await searchNames(QUERY))[0]).toBe('weather-omega');
    await gateway.post('/v1/search/reset', {});
    expect([(await searchNames(QUERY))[0], (await getTopHit('driving route')).name]).toEqual([
      'weather-alpha',
      'maps-alpha',
    ]);
  });
});

describe('tie-breaking', () => {
  const first = async (query: string, ...servers: string[]) =>
    (await searchNames(query, await createKey(...servers)))[0];

  test('the cheaper tool ranks first', async () => {
    const costs = { 'east-quote': 5, 'west-quote': 1 };
    for (const [name, cost] of Object.entries(costs)) await patch(`/v1/tools/${name}`, { cost });
    expect(await first('price', 'east', 'west')).toBe('west-quote');
    for (const name of Object.keys(costs)) await patch(`/v1/tools/${name}`, { cost: null });
    expect(await first('price', 'east', 'west')).toBe('east-quote');
  });

  test('a tool whose server is down ranks lower', async () => {
    scripts.east!.failingPage = 0;
    await gateway.post('/v1/mcp/server/east/refresh', {});
    await expect.poll(() => first('price', 'east', 'west')).toBe('west-quote');
  });

  test('a newly added tool ranks first', async () => {
    scripts.boosted!.tools!.push(createTool('sigma', 'Translate a paragraph of text'));
    await gateway.post('/v1/mcp/server/boosted/refresh', {});
    await expect.poll(() => first('translate text', 'boosted')).toBe('boosted-sigma');
  });
});

describe('browsing', () => {
  test('pages and filters, within what the key may see', async () => {
    expect((await gateway.get('/v1/tools?server=big&text=JOB_29&size=10&page=12')).body).toMatchObject({
      total_count: 111,
      total_pages: 12,
      tools: [{ name: 'big-job_2999' }],
    });
    expect((await gateway.get('/v1/tools?category=communication')).body.total_count).toBe(3);
    expect((await gateway.get('/v1/tools?category=communication', { key })).body.total_count).toBe(2);
    expect((await gateway.get('/v1/tools/mail-purge', { key })).status).toBe(404);
  });

  test('a list that spans several bus pages arrives complete', async () => {
    const { tools } = (
      await gateway.get('/mcp-rest/tools/list', { key: await gateway.createKey({ mcp_servers: ['big'] }) })
    ).body;
    expect(tools.map(({ name }: any) => name)).toEqual(scripts.big!.tools!.map(({ name }) => name));
  });

  test('only an admin searches as another key', async () => {
    const body = { query: 'add numbers', key: hash('sha256', await createKey('mail')) };
    expect((await gateway.post('/v1/search/explain', body)).body).toMatchObject({ reachable_tools: 2, hits: [] });
    expect((await gateway.post('/v1/search/explain', body, { key })).status).toBe(401);
  });
});

describe('settings', () => {
  test("LiteLLM's core_tools come first and outside its top_k ceiling", async () => {
    const mcp_tool_search = { core_tools: ['mail-purge', 'mail-send'], top_k: 1 };
    gateway.writeConfig({ mcp_servers, litellm_settings: { mcp_tool_search } });
    await expect.poll(() => searchNames('add numbers')).toEqual(['mail-send', 'math-add']);
    expect(await searchNames('')).toEqual(['mail-send']);
  });

  test('core tools do not hide the advice to retry in English', async () => {
    const call = { name: 'mcp_tool_search', arguments: { query: '이메일 보내기' } };
    const { content } = (await gateway.post('/mcp-rest/tools/call', call, { key })).body;
    expect(JSON.parse(content[0].text)).toMatchObject([{ name: 'mail-send' }]);
    expect(content[1].text).toContain('in English');
  });

  test('exploration varies an otherwise deterministic result', async () => {
    const collectResults = async () =>
      new Set(await Promise.all(Array.from({ length: 20 }, async () => (await searchNames('an image')).join())));
    gateway.writeConfig({ mcp_servers, toolgate: { search: { synonyms: [['product', 'multiply']] } } });
    await expect.poll(() => searchNames('product')).toEqual(['math-multiply']);
    expect((await collectResults()).size).toBe(1);
    gateway.writeConfig({ mcp_servers, toolgate: { search: { exploration: 1 } } });
    await expect.poll(async () => (await collectResults()).size).toBeGreaterThan(1);
  });

  test('the ranker and the retention period follow the config', async () => {
    expect((await gateway.get('/health/search')).body).toEqual({ ranker: 'keyword', indexing: 0 });
    const countLogged = async () => (await gateway.get('/v1/search/log?text=declutter')).body.total_count;
    expect(await countLogged()).toBeGreaterThan(0);
    gateway.writeConfig({ mcp_servers, toolgate: { search: { ranker: 'overlap', retention_days: 1e-6 } } });
    await expect.poll(async () => (await gateway.get('/health/search')).body.ranker).toBe('overlap');
    expect(await searchNames('ultip')).toEqual(['math-multiply']);
    await expect.poll(countLogged).toBe(0);
  });
});
