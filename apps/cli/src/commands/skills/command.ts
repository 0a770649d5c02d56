import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join, relative, sep } from 'node:path';
import type { HttpClient } from '@toolgate/client/http';
import { ToolgateError } from '@toolgate/contracts';
import { SKILL_FILE, SkillOperations, type Skill } from '@toolgate/contracts/registry';
import { Command } from 'commander';
import { formatExamples, formatTable } from '../../output/output.ts';
import { createAdminCommand } from '../../admin-client/admin-command.ts';

function formatSkills(skills: Skill[]): string {
  return formatTable(
    skills,
    {
      name: (skill) => skill.name,
      version: (skill) => skill.latest_version,
      'load as': (skill) => skill.tool_name,
      description: (skill) => skill.description,
    },
    'No skills.',
  );
}

/** A symbolic link is uploaded as a copy of its target, so a target outside `directory` would be disclosed. */
function assertFileInside(directory: string, name: string): void {
  const realPath = realpathSync(join(directory, name));
  if (realPath.startsWith(realpathSync(directory) + sep) && statSync(realPath).isFile()) return;
  throw new ToolgateError('invalid_request', `${name} is outside the skill's directory, or is not a file.`);
}

/** Hidden files are left out: a directory's `.env` or `.git` is not meant for everyone who may load the skill. */
function listSkillFiles(path: string): { name: string; path: string }[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new ToolgateError('invalid_request', `There is no file or directory ${path}.`);
  if (!stats.isDirectory()) return [{ name: basename(path), path }];
  const names = readdirSync(path, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => relative(path, join(entry.parentPath, entry.name)).replaceAll(sep, '/'))
    .filter((name) => !/(^|\/)\./.test(name));
  if (!names.some((name) => basename(name).toLowerCase() === SKILL_FILE.toLowerCase()))
    throw new ToolgateError('invalid_request', `There is no ${SKILL_FILE} in ${path}.`);
  for (const name of names) assertFileInside(path, name);
  return names.map((name) => ({ name, path: join(path, name) }));
}

async function listAllSkills(client: HttpClient, query: string | undefined, page?: string): Promise<Skill[]> {
  const { data, next_page } = await client.request(SkillOperations.list, { query, page, limit: 1_000 });
  return next_page ? [...data, ...(await listAllSkills(client, query, next_page))] : data;
}

const listCommand = createAdminCommand('list [query...]', 'list the skills, or search them', {
  run: (client, words) => listAllSkills(client, words.join(' ') || undefined),
  format: formatSkills,
}).alias('search');

const addCommand = createAdminCommand(
  'add <path>',
  'upload a skill, or a new version of one: a directory, a zip or a SKILL.md',
  {
    run(client, [path = '']) {
      const form = new FormData();
      for (const file of listSkillFiles(path)) form.append('files[]', new Blob([readFileSync(file.path)]), file.name);
      return client.send<Skill>('POST', '/v1/skills', form);
    },
    format: (skill) => formatSkills([skill]),
  },
);

const deleteCommand = createAdminCommand('delete <skill>', 'remove a skill with all its versions', {
  run: (client, [skill_id = '']) => client.request(SkillOperations.delete, { skill_id }),
  format: () => 'Deleted the skill.',
});

export function createSkillsCommand(): Command {
  return new Command('skills')
    .description('manage skills')
    .addCommand(listCommand)
    .addCommand(addCommand)
    .addCommand(deleteCommand)
    .addHelpText(
      'after',
      formatExamples('toolgate skills add ./invoice-reader', 'toolgate skills search read an invoice'),
    );
}
