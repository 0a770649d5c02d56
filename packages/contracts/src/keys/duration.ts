import { z } from 'zod';

const MAX_DURATION_LENGTH = 100;

const UNIT_NAMES = {
  seconds: ['s', 'sec', 'secs', 'second', 'seconds'],
  minutes: ['m', 'min', 'mins', 'minute', 'minutes'],
  hours: ['h', 'hr', 'hrs', 'hour', 'hours'],
  days: ['d', 'day', 'days'],
  weeks: ['w', 'wk', 'wks', 'week', 'weeks'],
  months: ['mo', 'mon', 'mos', 'month', 'months'],
};
type Unit = keyof typeof UNIT_NAMES;
export type Duration = Partial<Record<Unit, number>>;

const UNITS = new Map(Object.entries(UNIT_NAMES).flatMap(([unit, names]) => names.map((name) => [name, unit as Unit])));
const TERM = /(\d{1,9}) ?([a-z]+) ?/gy;

/** Parses terms such as `1h30m`, or returns undefined. Units stay separate because months differ in length. */
export function parseDuration(text: string): Duration | undefined {
  if (text === '' || text.length > MAX_DURATION_LENGTH) return undefined;
  const duration: Duration = {};
  let parsedLength = 0;
  for (const [term, count, name = ''] of text.matchAll(TERM)) {
    const unit = UNITS.get(name);
    if (!unit) return undefined;
    duration[unit] = (duration[unit] ?? 0) + Number(count);
    parsedLength += term.length;
  }
  return parsedLength === text.length ? duration : undefined;
}

export const DurationSchema = z
  .string()
  .refine(
    (text) => parseDuration(text) !== undefined,
    'Invalid input: expected whole numbers, each followed by s, m, h, d, w or mo, such as 30d or 1h30m',
  );
