import { Ajv, type ErrorObject, type Options } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import draft04 from 'ajv-draft-04';

const MAX_REPORTED_ERRORS = 10;
const MAX_ERROR_LENGTH = 500;

/** Returns the validation errors of `value`, worded for a model, or an empty array if it is valid. */
export type ValidateFunction = (value: unknown) => string[];

/** Schemas from other languages use escapes such as `\_`, which are errors only in Unicode mode. */
function compilePattern(pattern: string, flags: string): RegExp {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return new RegExp(pattern);
  }
}

// Formats, defaults and coercion are disabled, so that validation never modifies a value or rejects one that the
// upstream accepts.
const AJV_OPTIONS: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  allErrors: true,
  verbose: true,
  ownProperties: true,
  multipleOfPrecision: 6,
  logger: false,
  code: { regExp: Object.assign(compilePattern, { code: 'regExp' }), optimize: false },
};

function createAjv(dialect: unknown): Pick<Ajv, 'compile'> {
  const name = typeof dialect === 'string' ? dialect : '';
  if (name.includes('draft-04')) return new draft04.default(AJV_OPTIONS);
  // Before draft 2019-09, the sibling keywords of `$ref` are ignored.
  if (/draft-0[67]/.test(name)) return new Ajv({ ...AJV_OPTIONS, ignoreKeywordsWithRef: true }).removeKeyword('id');
  return new (name.includes('2019-09') ? Ajv2019 : Ajv2020)(AJV_OPTIONS).removeKeyword('id');
}

/** zod and similar generators list a property with a `default` as required, although the server fills it in. */
function isMissingDefault({ keyword, params, parentSchema }: ErrorObject): boolean {
  return keyword === 'required' && parentSchema?.properties?.[params.missingProperty]?.default !== undefined;
}

function formatError({ instancePath, message, params }: ErrorObject): string {
  const subject = `arguments${instancePath.replaceAll('/', '.')}`;
  const detail: unknown =
    params.allowedValues ?? params.allowedValue ?? params.additionalProperty ?? params.unevaluatedProperty;
  return `${subject} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`.slice(0, MAX_ERROR_LENGTH);
}

/**
 * Compiles `schemaText` in its declared dialect, with a separate Ajv instance so that schemas cannot affect each other.
 * A schema that fails to compile accepts every value, which leaves validation to the upstream.
 */
export function compileSchema(schemaText: string): ValidateFunction {
  const { $schema: dialect, $async: _async, ...schema } = JSON.parse(schemaText) as Record<string, unknown>;
  try {
    const validate = createAjv(dialect).compile(schema);
    return (value) => {
      try {
        if (validate(value)) return [];
        const errors = validate.errors?.filter((error) => !isMissingDefault(error)) ?? [];
        return [...new Set(errors.slice(0, MAX_REPORTED_ERRORS).map(formatError))];
      } catch {
        // An infinitely recursive `$ref` overflows the stack.
        return [];
      } finally {
        validate.errors = null;
      }
    };
  } catch {
    return () => [];
  }
}
