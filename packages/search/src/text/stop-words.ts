/**
 * English function words. Unlike a standard list, it omits those that distinguish actions: `on`, `off`, `up`, `down`,
 * `all`, `not`.
 */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about also am an and any are as at be because been being but by can could d did do does doing for from had has
  have having he her here hers him his how i if in into is it its itself just ll m may me might mine must my myself of
  or our ours re s shall she should so some such t than that the their theirs them then there these they this those
  to too us ve very was we were what when where whether which while who whom whose why will with would you your yours`.split(
    /\s+/,
  ),
);
