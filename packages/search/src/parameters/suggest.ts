import { z } from 'zod';
import { splitIdentifier, tokenize } from '../text/terms.ts';
import { findLiterals, type Literal, type LiteralKind } from './literals.ts';

type Schema = Readonly<Record<string, unknown>>;

interface Parameter {
  readonly name: string;
  readonly required: boolean;
  readonly isList: boolean;
  /** The schema of the value, or of the elements if `isList`. */
  readonly schema: Schema;
  readonly kind: LiteralKind | undefined;
}

const FORMATS: Partial<Record<LiteralKind, z.ZodType>> = {
  uri: z.url(),
  email: z.email(),
  uuid: z.guid(),
  'date-time': z.iso.datetime({ offset: true }),
  date: z.iso.date(),
  ipv4: z.ipv4(),
};
/** Patterns that infer the kind of a string parameter from its name, or else from its description. */
const KIND_PATTERNS: readonly [LiteralKind, name: RegExp, description: RegExp][] = [
  ['uri', /\b(url|uri|link|website)s?$/, /^(\w+ ){0,3}urls?\b/],
  ['email', /\b(e?mail( address)?|recipient|cc|bcc)(e?s)?$/, /\be-?mail address/],
  ['date', /\b(date|day)s?$/, /yyyy-mm-dd(?![t ]hh)/],
  ['ipv4', /\bip( address)?$/, /\bip address/],
  ['path', /\b(path|file|file ?name|folder|dir|directory)s?$/, /^(\w+ ){0,3}path\b/],
];
/** JSON Schema keywords that are not validated here. A parameter that uses one gets no suggestion. */
const UNSUPPORTED_KEYWORDS = [
  '$ref',
  'pattern',
  'allOf',
  'anyOf',
  'oneOf',
  'not',
  'if',
  'const',
  'prefixItems',
  'contains',
];
/** Words that mark the source and the target of a move or range, in a parameter name or just before a value. */
const SOURCE_MARKER = /\b(from|since|after|start(ing)?|source|src|sender|origin|min(imum)?|least)\b/;
const TARGET_MARKER = /\b(to|into|until|till|before|end(ing)?|destination|dest|dst|target|recipient|max(imum)?|most)\b/;
const NEGATION = / (not|no|non|never|except|excluding|without|other than|(is|are|was|were)n t)( yet| been| the| in)* $/;
const MAX_PARAMETERS = 64;
const MAX_ENUM_VALUES = 500;
const CONTEXT_WINDOW_LENGTH = 24;

const parametersBySchema = new WeakMap<object, Parameter[]>();

/** Maps values in `query` to the parameters of `inputSchema`. An ambiguous value is not suggested. */
export function suggestParameters(query: string, inputSchema: object): Record<string, unknown> {
  const parameters = listParameters(inputSchema);
  const values = assignLiterals(query, findLiterals(query), parameters);
  const words = ` ${toLowerCaseWords(query)} `;
  for (const parameter of parameters) {
    if (!Array.isArray(parameter.schema.enum) || values.has(parameter)) continue;
    const choices: unknown[] = parameter.schema.enum.slice(0, MAX_ENUM_VALUES);
    const mentioned = choices.filter((choice) => typeof choice === 'string' && mentionsChoice(words, choice));
    if (mentioned.length === 1 || (parameter.isList && mentioned.length > 0)) values.set(parameter, mentioned);
  }
  const { properties } = inputSchema as { properties: Record<string, Schema> };
  return Object.fromEntries(
    [...values]
      .filter(
        ([{ name, isList }, { length }]) =>
          !isList || isWithin(length, simplifySchema(properties[name]), 'minItems', 'maxItems'),
      )
      .map(([{ name, isList }, list]) => [name, isList ? list : list[0]]),
  );
}

/** Returns the fraction of required parameters that `literals` can fill. */
export function computeFilledFraction(query: string, literals: readonly Literal[], inputSchema: object): number {
  const required = listParameters(inputSchema).filter((parameter) => parameter.required);
  return required.length === 0 ? 0 : assignLiterals(query, literals, required).size / required.length;
}

function mentionsChoice(words: string, choice: string): boolean {
  const index = tokenize(choice).length > 0 ? words.indexOf(` ${toLowerCaseWords(choice)} `) : -1;
  return index >= 0 && !NEGATION.test(words.slice(Math.max(0, index - CONTEXT_WINDOW_LENGTH), index + 1));
}

/** Returns -1 if `words` mark a source, 1 if they mark a target, and otherwise 0. */
function getDirection(words: string): number {
  return Number(TARGET_MARKER.test(words)) - Number(SOURCE_MARKER.test(words));
}

/** Pairs literals with parameters in order, matching source and target markers as in `to B from A`. */
function pairByDirection(query: string, targets: Parameter[], matchedLiterals: Literal[]): [Parameter, Literal][] {
  const getParameterDirection = ({ name }: Parameter): number => getDirection(toLowerCaseWords(name));
  const getLiteralDirection = ({ start }: Literal): number =>
    getDirection(
      toLowerCaseWords(query.slice(Math.max(0, start - CONTEXT_WINDOW_LENGTH), start))
        .split(' ')
        .at(-1)!,
    );
  const literals = targets.some(getParameterDirection)
    ? matchedLiterals.toSorted((a, b) => getLiteralDirection(a) - getLiteralDirection(b))
    : matchedLiterals;
  return targets
    .toSorted((a, b) => getParameterDirection(a) - getParameterDirection(b))
    .map((parameter, index) => [parameter, literals[index]!]);
}

function assignLiterals(
  query: string,
  literals: readonly Literal[],
  parameters: readonly Parameter[],
): Map<Parameter, unknown[]> {
  const values = new Map<Parameter, unknown[]>();
  const unused = new Set(literals);
  const assignParameter = (parameter: Parameter, matchedLiterals: readonly Literal[]): void => {
    const converted = [...new Set(matchedLiterals.map((literal) => convertLiteral(literal, parameter)))];
    if (converted.includes(undefined)) return;
    values.set(parameter, converted);
    for (const literal of matchedLiterals) unused.delete(literal);
  };

  // First assign the literals adjacent to a parameter's name: `limit 5`, `3 days`.
  literals.forEach((literal, index) => {
    const before = query.slice(
      Math.max(literals[index - 1]?.end ?? 0, literal.start - CONTEXT_WINDOW_LENGTH),
      literal.start,
    );
    const after =
      literal.kind === 'number' ? (/^ \p{L}+(?! ?[=:]| -?\d)\b/u.exec(query.slice(literal.end))?.[0] ?? '') : '';
    const adjacentWords = [
      tokenize(after)[0],
      tokenize(before).at(-1),
      toLowerCaseWords(before).split(' ').at(-1),
    ].filter((adjacentWord) => adjacentWord && adjacentWord !== 'a');
    const unfilled = parameters.filter(
      (parameter) => !values.has(parameter) && !parameter.isList && acceptsLiteral(parameter, literal),
    );
    for (const adjacentWord of adjacentWords) {
      const named = unfilled.filter(({ name }) => name === adjacentWord || tokenize(name).includes(adjacentWord!));
      if (named.length === 1) return assignParameter(named[0]!, [literal]);
    }
  });

  // Then assign by position, if the numbers of literals and of unfilled parameters of a kind are equal.
  for (const [kind, matchedLiterals] of Map.groupBy(unused, (literal) => literal.kind)) {
    const unfilled = parameters.filter((parameter) => !values.has(parameter));
    const all = unfilled.filter(
      (parameter) => parameter.kind === kind || (kind === 'email' && parameter.name === 'to'),
    );
    const required = all.filter((parameter) => parameter.required);
    const isDistinctiveKind = kind !== 'number' && kind !== 'quoted';
    const targets =
      isDistinctiveKind && (all.length === matchedLiterals.length || required.length === 0) ? all : required;
    if (targets.length === 1 && targets[0]!.isList) assignParameter(targets[0]!, matchedLiterals);
    else if (targets.length === matchedLiterals.length) {
      for (const [parameter, literal] of pairByDirection(query, targets, matchedLiterals))
        assignParameter(parameter, [literal]);
    }
  }
  return values;
}

function acceptsLiteral({ kind }: Parameter, literal: Literal): boolean {
  return kind === literal.kind || kind === 'quoted' || (kind === 'path' && literal.kind === 'quoted');
}

function convertLiteral(
  { text, kind }: Literal,
  { schema, kind: expectedKind }: Parameter,
): string | number | undefined {
  if (expectedKind === undefined || (expectedKind === 'number' && kind !== 'number')) return undefined;
  if (expectedKind !== 'number') {
    const isValidFormat = FORMATS[kind]?.safeParse(text).success ?? true;
    return isValidFormat && isWithin(Array.from(text).length, schema, 'minLength', 'maxLength') ? text : undefined;
  }
  const digits = text.replaceAll(',', '');
  const value = Number(digits);
  const { exclusiveMinimum: above, exclusiveMaximum: below, multipleOf: step, enum: choices } = schema;
  const isValid =
    (Number.isSafeInteger(value) ||
      (!listTypes(schema).includes('integer') && String(value) === digits.replace(/(\.\d+?)0+$/, '$1'))) &&
    isWithin(value, schema, 'minimum', 'maximum') &&
    (typeof above !== 'number' || value > above) &&
    (typeof below !== 'number' || value < below) &&
    (typeof step !== 'number' || value % step === 0) &&
    (!Array.isArray(choices) || choices.includes(value));
  return isValid ? value : undefined;
}

function isWithin(value: number, schema: Schema, minKeyword: string, maxKeyword: string): boolean {
  const [minimum, maximum] = [schema[minKeyword] ?? -Infinity, schema[maxKeyword] ?? Infinity];
  return typeof minimum === 'number' && typeof maximum === 'number' && value >= minimum && value <= maximum;
}

function listParameters(inputSchema: object): Parameter[] {
  let parameters = parametersBySchema.get(inputSchema);
  if (parameters) return parameters;
  const { properties, required } = inputSchema as Schema;
  parameters = Object.entries(properties ?? {})
    .slice(0, MAX_PARAMETERS)
    .map(([name, declared]) => {
      const outer = simplifySchema(declared);
      const isList = listTypes(outer).includes('array');
      const schema = isList ? simplifySchema(outer.items) : outer;
      const kind = inferKind(name, schema, typeof outer.description === 'string' ? outer.description : '');
      return { name, required: Array.isArray(required) && required.includes(name), isList, schema, kind };
    });
  parametersBySchema.set(inputSchema, parameters);
  return parameters;
}

/** Unwraps a nullable `anyOf`. Returns an empty schema if `declared` uses an unsupported keyword. */
function simplifySchema(declared: unknown): Schema {
  const { anyOf, ...own } = (declared ?? {}) as Schema;
  const options = Array.isArray(anyOf)
    ? (anyOf as (Schema | null)[]).filter((option) => option?.type !== 'null')
    : [{}];
  const schema: Schema = { ...own, ...options[0] };
  return options.length === 1 && UNSUPPORTED_KEYWORDS.every((keyword) => !(keyword in schema)) ? schema : {};
}

function inferKind(name: string, schema: Schema, description: string): LiteralKind | undefined {
  const types = listTypes(schema);
  if (types.includes('number') || types.includes('integer')) return 'number';
  if (!types.includes('string') || schema.enum) return undefined;
  const format = schema.format === 'url' ? 'uri' : schema.format;
  if (typeof format === 'string') return Object.hasOwn(FORMATS, format) ? (format as LiteralKind) : undefined;
  const words = toLowerCaseWords(name);
  const hint =
    KIND_PATTERNS.find(([, byName]) => byName.test(words)) ??
    KIND_PATTERNS.find(([, , byText]) => byText.test(description.toLowerCase()));
  return hint?.[0] ?? 'quoted';
}

function listTypes(schema: Schema): unknown[] {
  return [schema.type].flat();
}

function toLowerCaseWords(text: string): string {
  return splitIdentifier(text).toLowerCase();
}
