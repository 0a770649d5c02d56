import { stringify } from 'yaml';

/** Returns a SKILL.md as an entry of `files` in POST /v1/skills. */
export function createSkillFile(
  name: string,
  description: string | null | undefined,
  body = '',
): { path: string; content: string } {
  const text = `---\n${stringify({ name, description })}---\n${body}`;
  return { path: 'SKILL.md', content: Buffer.from(text).toString('base64') };
}
