import { expect, test } from 'vitest';
import { HTTP_OPERATIONS, PUBLIC_OPERATIONS } from './index.ts';
import { ToolOperations } from '../catalog/index.ts';
import { CallOperations } from '../executor/index.ts';
import { getPrivateSubject, getPublicSubject } from '../index.ts';

function repeats(names) {
  return names.filter((name, index) => names.indexOf(name) !== index);
}

test('the subjects of the main job keep their names', () => {
  expect(getPublicSubject(ToolOperations.search)).toBe('toolgate.v1.catalog.tools.search');
  expect(getPublicSubject(CallOperations.call)).toBe('toolgate.v1.executor.tools.call');
  expect(getPrivateSubject(CallOperations.call)).toBe('toolgate.private.v1.executor.tools.call');
});

test('no two operations share a subject, or an id in the OpenAPI document', () => {
  expect(repeats(PUBLIC_OPERATIONS.map(getPublicSubject))).toEqual([]);
  expect(repeats(HTTP_OPERATIONS.map(({ name }) => name))).toEqual([]);
});
