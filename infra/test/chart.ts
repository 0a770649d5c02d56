import { parseAllDocuments } from 'yaml';
import { runCommand } from './shell.ts';

export const CHART = 'infra/helm/toolgate';
export const BUNDLED = [
  '--set',
  'image.repository=toolgate',
  '--set-json',
  'nats.teams=[{"name":"billing","secret":"bus"}]',
];
export const EXTERNAL = ['--values', 'infra/helm/production-values.yaml'];

export async function renderChart(values) {
  const text = await runCommand('helm', ['template', 'toolgate', CHART, ...values]);
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  return {
    text,
    find: (kind, name) => objects.find((object) => object?.kind === kind && object.metadata.name === name),
  };
}
