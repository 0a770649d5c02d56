import { expect, test } from 'vitest';
import { buildIndex, OFFICE_TOOLS, createTool } from '../test/fixtures.ts';

test.each([
  ['', ['too_short']],
  ['Gets data', ['too_short']],
  ['A utility tool that handles various tasks and returns results', ['vague']],
  ['Give weather forecasts for the city.', ['near_duplicate']],
  ['Gives the pollen count for a city', []],
  ['向指定地址发送电子邮件', []],
])('%j is %j', (description, rules) => {
  const findings = buildIndex([...OFFICE_TOOLS, createTool('s-t', description)]).lint('s-t');
  expect(findings.map(({ rule }) => rule)).toEqual(rules);
});

test('a near-duplicate finding names the other item', () => {
  const [finding] = buildIndex([...OFFICE_TOOLS, createTool('s-t', OFFICE_TOOLS[0]!.description!)]).lint('s-t');
  expect(finding).toMatchObject({ similarTo: 'mail-send', message: expect.stringContaining('mail-send') });
});
