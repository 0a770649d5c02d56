import { isJsonObject, type JsonObject } from '@toolgate/json';
import { z } from 'zod';

export const EmptySchema = z.object({});

export const TimestampSchema = z.iso.datetime({ offset: true });

/** An opaque object: checked to be one, then passed on as it is, without a copy. */
export const JsonObjectSchema = z
  .unknown()
  .refine(isJsonObject, 'Invalid input: expected an object')
  .meta({ type: 'object', additionalProperties: true }) as z.ZodType<JsonObject, JsonObject>;

/** A boolean that may also arrive as text, as in a query string. */
export const FlagSchema = z.union([z.boolean(), z.stringbool()]);

/** A whole number that may also arrive as text, as in a query string or an environment variable. */
export const CountSchema = z.coerce.number<number | string>().int().nonnegative();

/** Text that YAML may have read as a number or a boolean, such as `PORT: 8080`. */
export const TextSchema = z.union([z.string(), z.number().transform(String), z.boolean().transform(String)], {
  error: 'Invalid input: expected text',
});

export const AddressRangeSchema = z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], {
  error: 'Invalid input: expected an IP address or a CIDR range such as 10.0.0.0/8',
});
