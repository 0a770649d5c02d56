import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from '@toolgate/testkit';
import { expect, test } from 'vitest';

const PAGES = globSync(['README.md', 'docs/**/*.md'], { cwd: ROOT });

function readWithoutCodeBlocks(page) {
  return readFileSync(join(ROOT, page), 'utf8').replaceAll(/^ *```.*?^ *```/gms, '');
}

/** The anchors that GitHub generates for the headings of `page`. */
function listAnchors(page) {
  return Array.from(readWithoutCodeBlocks(page).matchAll(/^#+ (.+)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
}

/** The relative links of `page`, with `path` resolved from the repository root. */
function listLinks(page) {
  return Array.from(readWithoutCodeBlocks(page).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, target]) => {
    const [path, anchor] = target.split('#');
    return { path: path === '' ? page : join(dirname(page), path), anchor };
  });
}

function isResolvable({ path, anchor }) {
  return existsSync(join(ROOT, path)) && (anchor === undefined || listAnchors(path).includes(anchor));
}

test.each(PAGES)('every relative link and anchor in %s resolves', (page) => {
  expect(listLinks(page).filter((link) => !isResolvable(link))).toEqual([]);
});

test('the index links to every page', () => {
  const linkedPaths = new Set(listLinks('docs/README.md').map(({ path }) => path));
  expect(PAGES.filter((page) => !page.endsWith('README.md') && !linkedPaths.has(page))).toEqual([]);
});
