import { expect, test, vi } from 'vitest';
import { createEmbeddingText, EmbeddingBacklog } from './embedding-backlog.ts';

const [oldText, newText] = [createEmbeddingText(['old']), createEmbeddingText(['new'])];

test('a text stays pending until its last document is removed', () => {
  const onTextRemoved = vi.fn();
  const backlog = new EmbeddingBacklog(onTextRemoved);
  expect(['a', 'b', 'c'].map((id) => backlog.add(id, oldText))).toEqual([true, false, false]);
  backlog.delete('a');
  expect(onTextRemoved).not.toHaveBeenCalled();
  expect(backlog.complete(oldText.hash)).toEqual(['b', 'c']);
  expect(onTextRemoved.mock.calls).toEqual([[oldText.hash]]);
  expect(backlog.size).toBe(0);
});

test('the vector of a replaced text does not complete the document', () => {
  const backlog = new EmbeddingBacklog();
  backlog.add('a', oldText);
  backlog.add('a', newText);
  backlog.delete('a', oldText.hash);
  expect(backlog.complete(oldText.hash)).toEqual([]);
  expect(backlog.listIds(newText.hash)).toEqual(['a']);
});

test('peek alternates between root keys', () => {
  const backlog = new EmbeddingBacklog();
  for (const id of ['a1', 'a2', 'a3', 'a4', 'b1', 'c1', 'b2']) backlog.add(id, createEmbeddingText([id]), id[0]);
  expect(backlog.peek(6).map(({ id }) => id)).toEqual(['a1', 'b1', 'c1', 'a2', 'b2', 'a3']);
});
