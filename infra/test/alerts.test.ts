import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '@toolgate/testkit';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { runCommand, useTempDirectory } from './shell.ts';

const readFile = (file) => readFileSync(join(ROOT, file), 'utf8');
const directory = useTempDirectory();

test('each alert fires for its fault and not otherwise', async () => {
  expect(await runCommand('promtool', ['test', 'rules', 'infra/prometheus/alerts.test.yaml'])).toContain('SUCCESS');
});

test('each alert has a test and a runbook entry', () => {
  for (const { alert } of parse(readFile('infra/prometheus/alerts.yaml')).groups[0].rules) {
    expect(readFile('infra/prometheus/alerts.test.yaml')).toContain(`"${alert}"`);
    expect(readFile('docs/operations/observability.md')).toContain(`### ${alert}\n`);
  }
});

test("the dashboard's queries are valid PromQL", async () => {
  const queries = JSON.parse(readFile('infra/grafana/toolgate.json')).panels.flatMap(({ targets }) => targets);
  const rules = queries.map(({ expr }, index) => ({
    record: `query${index}`,
    expr: expr.replaceAll('$__rate_interval', '5m'),
  }));
  writeFileSync(join(directory, 'queries.yaml'), JSON.stringify({ groups: [{ name: 'dashboard', rules }] }));
  expect(await runCommand('promtool', ['check', 'rules', join(directory, 'queries.yaml')])).toContain(
    `${queries.length} rules found`,
  );
});
