import { expect, test } from 'vitest';
import { computeDotProduct, computeDotProducts } from './dot-product.ts';
import { SignIndex } from './sign-index.ts';
import { VectorIndex } from './vector-index.ts';

let seed = 1;
const nextUniform = () => (seed = (seed * 48_271) % 2_147_483_647) / 2 ** 30 - 1;
const createRandomVector = (length = 96) =>
  Float32Array.from({ length }, () => nextUniform() + nextUniform() + nextUniform());
const allowAll = { isAllowed: () => true, isExcluded: () => false, precedes: (a: number, b: number) => a < b };

function mixVectors(...parts: [weight: number, vector: Float32Array][]) {
  const sum = parts[0]![1].map((_, position) =>
    parts.reduce((total, [weight, vector]) => total + weight * vector[position]!, 0),
  );
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}

function buildIndex(vectors: Float32Array[]) {
  const index = new VectorIndex();
  vectors.forEach((vector, slot) => index.set(slot, vector));
  return index;
}

test('candidate selection keeps the nearest of many vectors, and all of a few visible ones', () => {
  const vectors = Array.from({ length: 3_000 }, () => mixVectors([1, createRandomVector()]));
  const index = buildIndex(vectors);
  const query = mixVectors([0.1, createRandomVector()], [1, vectors[2_500]!]);
  expect(index.search(query, 1, allowAll)).toEqual([2_500]);
  const few = [7, 1_007, 2_007].sort(
    (a, b) => computeDotProduct(query, vectors[b]!) - computeDotProduct(query, vectors[a]!),
  );
  expect(index.search(query, 5, { ...allowAll, isAllowed: (slot) => slot % 1_000 === 7 })).toEqual(few);

  index.delete(2_500);
  expect(index.search(query, 3, allowAll)).not.toContain(2_500);
  index.set(9, vectors[2_500]!);
  expect(index.search(query, 1, allowAll)).toEqual([9]);
});

test('a query whose length lies in one dimension is compared with every vector', () => {
  const index = buildIndex(Array.from({ length: 3_000 }, () => mixVectors([1, createRandomVector()])));
  index.set(2_009, mixVectors([1, createRandomVector().fill(20, 0, 1)]));
  expect(index.search(new Float32Array(96).fill(1, 0, 1), 1, allowAll)).toEqual([2_009]);
});

test.each([0, 4])('the nearest are found when all vectors share a part of weight %d', (weight) => {
  const shared = createRandomVector(384);
  const topics = Array.from({ length: 1_000 }, () => createRandomVector(384));
  const createTopicVector = (topic: number) =>
    mixVectors([weight, shared], [0.7, topics[topic]!], [1, createRandomVector(384)]);
  const index = buildIndex(Array.from({ length: 4_000 }, (_, slot) => createTopicVector(slot % topics.length)));
  const found = topics
    .slice(0, 50)
    .flatMap((_, topic) =>
      index.search(createTopicVector(topic), 4, allowAll).filter((slot) => slot % topics.length === topic),
    );
  expect(found.length / 200).toBeGreaterThan(0.95);
});

test('recall does not depend on whether a cluster of similar vectors is inserted first or last', () => {
  const server = createRandomVector(384);
  const clustered = Array.from({ length: 700 }, () => mixVectors([4, server], [1, createRandomVector(384)]));
  const varied = Array.from({ length: 5_000 }, () => mixVectors([1, createRandomVector(384)]));
  // Each query is only faintly like its target, so that a worse shortlist shows.
  const queries = varied
    .slice(0, 500)
    .map((target) => mixVectors([0.22, target], [1, mixVectors([1, createRandomVector(384)])]));
  const measureRecall = (vectors: Float32Array[]) => {
    const index = buildIndex(vectors);
    const found = queries.filter((query, position) =>
      index.search(query, 20, allowAll).includes(vectors.indexOf(varied[position]!)),
    );
    return found.length / queries.length;
  };
  expect(measureRecall([...clustered, ...varied])).toBeGreaterThan(measureRecall([...varied, ...clustered]) - 0.04);
});

test('a vector that is replaced is found at once, also while the signs are being rebuilt', () => {
  const index = buildIndex(Array.from({ length: 1_000 }, () => mixVectors([1, createRandomVector()])));
  const latest: [number, Float32Array][] = [];
  for (let slot = 0; slot < 1_000; slot++) {
    latest.push([slot % 50, mixVectors([1, createRandomVector()])]);
    index.set(...latest.at(-1)!);
    const [earlier, vector] = latest.at(-40) ?? latest[0]!;
    expect(index.search(vector, 1, allowAll)).toEqual([earlier]);
  }
});

test.each([33, 384, 1_536])('slots are ranked by their agreeing signs in %d dimensions', (length) => {
  const signs = new SignIndex(new Float32Array(length));
  const vectors = Array.from({ length: 1_024 }, () => createRandomVector(length));
  vectors.forEach((vector, slot) => signs.set(slot, vector));
  const strong = Math.floor(length * 0.4);
  const query = new Float32Array(length).map((_, position) => (position < strong ? Math.sign(nextUniform()) : 0));
  const countAgreeingSigns = (slot: number) =>
    vectors[slot]!.filter((value, position) => value * query[position]! > 0).length;

  const ranks: number[][] = [];
  signs.rank(query, (slots) => ranks.push(slots.filter((slot) => slot < vectors.length)) < 0);
  const expected = [...Map.groupBy(vectors.keys(), countAgreeingSigns)].sort(([a], [b]) => b - a);
  expect(ranks.filter((slots) => slots.length > 0)).toEqual(expected.map(([, slots]) => slots));
});

test.each([0, 1, 4, 7])('%d vectors at once give the same products as one by one', (count) => {
  const [query, vectors] = [createRandomVector(), Array.from({ length: count }, () => createRandomVector())];
  expect(computeDotProducts(query, vectors)).toEqual(
    vectors.map((vector) => expect.closeTo(computeDotProduct(query, vector), 10)),
  );
});
